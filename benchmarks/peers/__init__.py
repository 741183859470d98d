"""`make bench`: verides beside the fastest other tool for each kind of work.

`rows` says what is compared, `programs/` holds what each side runs, `processes` times it, `tools`
finds or installs the peers, and `table` judges and prints the results.
"""

from verides.cli import main

main()

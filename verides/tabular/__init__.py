"""The one reader of CSV files: rows, then columns, then numbers, truth values and times."""

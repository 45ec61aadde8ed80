"""Each sender's dialect, and each file format, read into one small set of records."""

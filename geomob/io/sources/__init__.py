"""Files, folders and zips of records, opened as chunks of a plain table."""

"""The visits table: its checks, and the steps from raw records to visits."""

"""Tables of messages and of users, in CSV, TSV, xlsx, JSON Lines, Parquet and data frames."""

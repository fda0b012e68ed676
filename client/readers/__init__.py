"""Reads tables and chat exports. Text ends here: nothing that `read` returns can hold it."""

from client.readers.options import ReadOptions
from client.readers.reading import Reading, read
from client.readers.tables.columns import NoRows

__all__ = ["NoRows", "ReadOptions", "Reading", "read"]

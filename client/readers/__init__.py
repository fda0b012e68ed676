"""Reads tables and chat exports. Text ends here: nothing that `read` returns can hold it."""

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.reading import Reading, read
from fedmoji.client.readers.tables.columns import NoRows

__all__ = ["NoRows", "ReadOptions", "Reading", "read"]

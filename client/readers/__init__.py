"""Reads tables and chat exports. Text ends here: nothing that `read` returns can hold it."""

from client.readers.options import ReadOptions
from client.readers.reading import Reading, read

__all__ = ["ReadOptions", "Reading", "read"]

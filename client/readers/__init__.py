"""Reads tables and chat exports. Text ends here: nothing that `read` returns can hold it."""

from client.readers.options import ReadOptions

__all__ = ["ReadOptions"]

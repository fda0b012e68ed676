"""Queries: the only things that a server can ask. Each turns one phone's history into one vector."""

"""Both wheels have this version, and a server and its nodes must have the same."""

VERSION = "0.3.1"

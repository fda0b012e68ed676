"""A node of a real federation: its folder, its connection and its loop."""

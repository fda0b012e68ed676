"""The server of a real federation: its folder, its SuperLink, and the Grid that a run drives it by."""

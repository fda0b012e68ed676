"""The task `meaning`: an emoji is known by its company, and so a change in that is a change of meaning."""

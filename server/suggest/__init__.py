"""The task `suggest`: a model of the next emoji, for the keyboard."""

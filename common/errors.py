"""The failure that a person can act on."""


class UserError(Exception):
    """Ends a command with this message and no traceback: name the file, the cause and the way out."""

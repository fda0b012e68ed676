"""The failure that a person can act on."""


class UserError(Exception):
    """Bad input. Its message names the file, the cause and the way out.

    Messages and notes write an argument in backquotes with an equals sign, as `timezone=`, `me=NAME` or
    `overwrite=True`. The command line shows these as its flags.
    """

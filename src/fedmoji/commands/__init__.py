"""One module a command, named for it, each with a Typer `app`.

A command imports the heavy packages inside its function, so that `--help` and bad options answer at once.
"""

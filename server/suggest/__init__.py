"""The task `suggest`: a model of the next emoji, for the keyboard."""

from fedmoji.server.suggest.task import run

__all__ = ["run"]

"""The task `trait`: a small network that predicts the label from a phone's emoji."""

from fedmoji.server.trait.task import run

__all__ = ["run"]

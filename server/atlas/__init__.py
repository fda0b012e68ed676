"""The task `stats`: population statistics from private sums, each with an interval that holds."""

from fedmoji.server.atlas.forecast import forecast
from fedmoji.server.atlas.task import run

__all__ = ["forecast", "run"]

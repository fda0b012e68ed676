"""The answers to the queries behind the population statistics."""

from fedmoji.client.answers.atlas import pairs, time, usage

__all__ = ["pairs", "time", "usage"]

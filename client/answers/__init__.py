"""How a phone answers each query. Importing a module registers its answers."""

from client.answers import cohort, trait

__all__ = ["cohort", "trait"]

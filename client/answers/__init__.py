"""How a phone answers each query. Importing a module registers its answers."""

from client.answers import atlas, cohort, trait

__all__ = ["atlas", "cohort", "trait"]

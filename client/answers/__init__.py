"""How a phone answers each query. Importing a module registers its answers."""

from fedmoji.client.answers import atlas, cohort, own, questions, suggest, trait

__all__ = ["atlas", "cohort", "own", "questions", "suggest", "trait"]

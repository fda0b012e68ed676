"""How a phone answers each query. Importing a module registers its answers."""

from fedmoji.client.answers import atlas, bundle, cohort, own, questions, scores, suggest, trait

__all__ = ["atlas", "bundle", "cohort", "own", "questions", "scores", "suggest", "trait"]

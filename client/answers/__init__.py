"""How a phone answers each query. Importing a module registers its answers."""

from fedmoji.client.answers import atlas, bundle, cohort, company, own, questions, scores, suggest, trait, words

__all__ = ["atlas", "bundle", "cohort", "company", "own", "questions", "scores", "suggest", "trait", "words"]

"""The tasks of a run, and how they share its budget."""

from collections.abc import Callable, Sequence

from fedmoji.server import atlas, suggest, trait
from fedmoji.server.study import Findings, Study

# A task may spend the ρ that it is given on the trainers, and the same again on the evaluators.
TASKS: dict[str, Callable[[Study, float], Findings]] = {"stats": atlas.run, "trait": trait.run, "suggest": suggest.run}

_WEIGHTS = {"stats": 1.0, "trait": 1.0, "suggest": 0.5}


def share_of_next(tasks: Sequence[str]) -> float:
    """The part of what is left that goes to the first of the tasks still to run."""
    return _WEIGHTS[tasks[0]] / sum(_WEIGHTS[task] for task in tasks)

"""Count, train, evaluate, and say what came of it."""

import numpy as np

from fedmoji.common import suggest_model
from fedmoji.common.arrays import Floats
from fedmoji.common.suggest_model import Tables, weight_count
from fedmoji.common.wire import unpack
from fedmoji.server.study import Findings, Json, Study
from fedmoji.server.suggest.evaluation import evaluate
from fedmoji.server.suggest.tables import FALLBACK, Counted, count
from fedmoji.server.suggest.training import train

TABLES_SHARE = 0.6


def run(study: Study, rho: float) -> Findings:
    study.progress("Counting emoji for the keyboard", 0, 1)
    counted = count(study, TABLES_SHARE * rho)
    study.progress("Counting emoji for the keyboard", 1, 1)
    trained = train(study, counted, (1 - TABLES_SHARE) * rho)
    figures = evaluate(study, trained.model, rho)
    layout = counted.tables.layout
    result = {
        **figures,
        "model": {
            "date": layout.date,
            "emoji": len(layout.emoji),
            "weights": weight_count(layout.date),
            "rounds": trained.rounds,
            "local_steps": trained.local_steps,
        },
        "first_row": _first_rows(counted.tables),
    }
    files = {suggest_model.FILE_NAME: trained.model.encode_file()}
    return Findings(result, files, _notes(study, counted, figures))


def _first_rows(tables: Tables) -> Json:
    """What an empty history is offered, the date aside."""
    layout, shares = tables.layout, unpack(tables.shares)
    lifts = layout.tables(unpack(tables.lifts))

    def row(lift: Floats | float) -> list[str]:
        return [layout.emoji[column] for column in np.argsort(-shares * lift, kind="stable")[: len(FALLBACK)]]

    return {
        "all": row(1),
        "classes": dict(zip(layout.classes, map(row, lifts["class"]), strict=True)),
        "groups": dict(zip(layout.groups, map(row, lifts["group"]), strict=True)),
    }


def _notes(study: Study, counted: Counted, figures: Json) -> tuple[str, ...]:
    notes = []
    if counted.found < len(FALLBACK):
        notes.append(
            "The cohort is too small at this ε to learn much for the keyboard. Suggestions will rest on each phone's "
            "own history, and on a public list of common emoji."
        )
    if not study.settings.holdout:
        notes.append("No phones were held out, so nothing is known of how good the suggestions are.")
    elif figures["top_1"] is None or figures["top_5"] is None:
        notes.append("Too few phones were held out to measure the suggestions at this ε.")
    return tuple(notes)

"""Train, evaluate, and say what came of it."""

from dataclasses import replace

from fedmoji.common import trait_model
from fedmoji.common.trait_model import TraitModel
from fedmoji.server.study import Findings, Json, Study
from fedmoji.server.trait.evaluation import evaluate
from fedmoji.server.trait.training import train


def run(study: Study, rho: float) -> Findings:
    trained = train(study, rho)
    figures = evaluate(study, trained, rho)
    result = {
        "classes": list(study.classes),
        **figures,
        "model": {
            "inputs": trained.network.shapes[0][0] - 1,
            "hidden": trained.network.hidden,
            "weights": trained.network.size,
            "rounds": trained.rounds,
            "local_steps": trained.local_steps,
        },
    }
    model = replace(TraitModel.of(study.classes, trained.network), remark=study.remark)
    return Findings(result, {trait_model.FILE_NAME: model.encode()}, _notes(study, figures))


def _notes(study: Study, figures: Json) -> tuple[str, ...]:
    if not study.settings.holdout:
        return ("No phones were held out, so nothing is known of how good the trait model is.",)
    if figures["accuracy"] is None:
        return (
            "Too few phones were held out to measure the trait model at this ε. It may be no better than "
            "guessing: do not rely on it.",
        )
    if not figures["beats_majority"]:
        return ("This run cannot show that the trait model is right more often than guessing the largest class.",)
    return ()

"""A metric's curves against ε and against the number of phones. Each setting keeps its place, and so its colour."""

from fedmoji.common.plan import Trust
from fedmoji.server.report.charts import Curve
from fedmoji.simulations.baselines import DP_SGD, STUDY_MODELS, TEXT_MODEL
from fedmoji.simulations.tradeoff.figures import Results
from fedmoji.simulations.tradeoff.grid import TRUSTS
from fedmoji.simulations.tradeoff.sweep import FEDERATED, NO_PRIVACY

FREE = "no privacy"

Series = tuple[str, Trust]  # the model, and who adds the noise


def against_epsilon(results: Results, metric: str, phones: int) -> dict[str, Curve]:
    return _known(
        {
            name: {
                epsilon: results.figure(metric, trust, _used(trust, epsilon), phones, model)
                for epsilon in results.sweep.epsilons
            }
            for name, (model, trust) in series(results).items()
        }
    )


def against_phones(results: Results, metric: str, chosen: dict[str, Series]) -> dict[str, Curve]:
    """At the usual ε."""
    return _known(
        {
            name: {
                size: results.figure(metric, trust, _used(trust, results.usual_epsilon), size, model)
                for size in results.sizes
            }
            for name, (model, trust) in chosen.items()
        }
    )


def series(results: Results) -> dict[str, Series]:
    """Of the study's models only the best, as more lines could not be told apart."""
    return (
        {trust.value: (FEDERATED, trust) for trust in results.sweep.trusts}
        | {FREE: (FEDERATED, Trust.NONE), DP_SGD: (DP_SGD, Trust.CENTRAL)}
        | {f"{name}, {FREE}": (name, Trust.NONE) for name in (best_of_the_study(results), TEXT_MODEL)}
    )


def best_of_the_study(results: Results) -> str:
    def accuracy(name: str) -> float:
        figure = results.figure("accuracy", model=name)
        return figure.value if figure else 0

    return max(STUDY_MODELS, key=accuracy)


def _used(trust: Trust, epsilon: float) -> float:
    return NO_PRIVACY if trust is Trust.NONE else epsilon


def _known(curves: dict[str, Curve]) -> dict[str, Curve]:
    """A trust that published nothing stays, or another would take its colour. FREE alone is not worth a chart."""
    known = {name for name, curve in curves.items() if any(curve.values())}
    if known <= {FREE}:
        return {}
    return {name: curve for name, curve in curves.items() if name in known or name in TRUSTS}

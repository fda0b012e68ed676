"""The names of `import fedmoji`. Flower, torch and scikit-learn load only with the call that needs them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from fedmoji.common import offline
from fedmoji.common.features import COUNT
from fedmoji.common.history import History as History
from fedmoji.common.labels import Label as Label
from fedmoji.common.options import as_function
from fedmoji.server.atlas.result import AtlasResult as AtlasResult
from fedmoji.server.atlas.task import Atlas as Atlas
from fedmoji.server.deployment.launch import Federation as Federation
from fedmoji.server.deployment.launch import connect as connect
from fedmoji.server.estimates import Estimate as Estimate
from fedmoji.server.loading import load as load
from fedmoji.server.meaning.task import Meaning as Meaning
from fedmoji.server.meaning.task import MeaningResult as MeaningResult
from fedmoji.server.questions.comparisons import Change as Change
from fedmoji.server.questions.comparisons import Difference as Difference
from fedmoji.server.questions.comparisons import DifferenceInDifferences as DifferenceInDifferences
from fedmoji.server.questions.comparisons import Slope as Slope
from fedmoji.server.questions.distributions import Histogram as Histogram
from fedmoji.server.questions.distributions import Quantiles as Quantiles
from fedmoji.server.questions.measures import Mean as Mean
from fedmoji.server.questions.measures import Rate as Rate
from fedmoji.server.questions.measures import Share as Share
from fedmoji.server.questions.measures import Slang as Slang
from fedmoji.server.questions.measures import Used as Used
from fedmoji.server.questions.result import Answer as Answer
from fedmoji.server.questions.result import Distribution as Distribution
from fedmoji.server.result import Result as Result
from fedmoji.server.study_file import StudyFile as StudyFile
from fedmoji.server.study_file import taking_a_study
from fedmoji.server.suggest.result import KeyboardResult as KeyboardResult
from fedmoji.server.suggest.task import Keyboard as Keyboard
from fedmoji.server.trait.result import TraitResult as TraitResult
from fedmoji.server.trait.task import Trait as Trait
from fedmoji.server.words.result import WordsResult as WordsResult
from fedmoji.server.words.task import Words as Words
from fedmoji.simulations import engine
from fedmoji.simulations.audit.claim import Claim
from fedmoji.simulations.audit.result import Audit as Audit
from fedmoji.simulations.planner import forecast as planning
from fedmoji.simulations.planner.result import Forecast as Forecast
from fedmoji.simulations.populations import Phones as Phones
from fedmoji.simulations.simulation import Simulation as Simulation
from fedmoji.simulations.tradeoff.result import Tradeoff as Tradeoff
from fedmoji.simulations.tradeoff.sweep import Sweep

if TYPE_CHECKING:
    from flwr.clientapp import ClientApp
    from flwr.serverapp import ServerApp

offline.switch_off()

FEATURES = COUNT  # the width of the built-in inputs


def _tradeoff(sweep: Sweep) -> Tradeoff:
    from fedmoji.simulations.tradeoff.run import run

    return run(sweep)


def _audit(claim: Claim) -> Audit:
    from fedmoji.simulations.audit.attacks import audit

    return audit(claim)


simulate = taking_a_study(as_function("simulate", Simulation, engine.run))
forecast = taking_a_study(as_function("forecast", planning.Proposal, planning.forecast))
tradeoff = as_function("tradeoff", Sweep, _tradeoff)
audit = as_function("audit", Claim, _audit)


def flower_apps(
    simulation_for: Callable[[Mapping[str, Any]], Simulation], finished: Callable[[Result], None] = print
) -> tuple["ServerApp", "ClientApp"]:
    """The two components of an app for `flwr run`.

    `simulation_for` makes a `Simulation` of the run config, on the server and again on each worker. Flower decides the
    number of nodes. `finished` gets the result.
    """
    from fedmoji.simulations.apps import components

    return components(simulation_for, finished)

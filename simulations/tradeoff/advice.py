"""What a sweep recommends, in plain sentences."""

from collections.abc import Callable

from fedmoji.common.plan import Trust
from fedmoji.server.atlas.score import TOP
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.wording import percent, quoted, significant
from fedmoji.simulations.baselines import MAJORITY
from fedmoji.simulations.tradeoff.figures import Results
from fedmoji.simulations.tradeoff.metrics import Metric, errors_among

POINT = 0.01
_MOST_OF_THE_TOP = TOP - 1
ROUNDING = 1e-9


def advice(results: Results) -> list[str]:
    """About the largest cohort, under the first trust of the sweep. The first sentence is the headline."""
    trust = results.sweep.trusts[0]
    sentences = [
        _on_model(results, trust, "accuracy", "the trait model's accuracy", results.figure("accuracy", model=MAJORITY)),
        _on_statistics(results, trust),
        _on_model(results, trust, "top_5", "the suggestions' top-5 hit rate", None),
        *(_on_error(results, trust, key, metric) for key, metric in errors_among(results.metrics).items()),
        _on_local(results, trust),
    ]
    return [sentence for sentence in sentences if sentence]


def smallest_epsilon(
    results: Results, trust: Trust, metric: str, enough: Callable[[float], bool], phones: int | None = None
) -> float | None:
    """From which the mean is good enough at every larger ε too, so that one lucky draw of noise cannot win."""
    smallest = None
    for epsilon in reversed(results.sweep.epsilons):
        figure = results.steady(metric, trust, epsilon, phones)
        if figure is None or not enough(figure.value):
            break
        smallest = epsilon
    return smallest


def _on_model(results: Results, trust: Trust, metric: str, name: str, guess: Estimate | None) -> str | None:
    largest = results.sweep.epsilons[-1]
    free, loosest = results.figure(metric), results.figure(metric, trust, largest)
    if free is None or loosest is None:
        return None
    cohort, reference = f"With {results.sizes[-1]:,} phones and {trust} trust", percent(free.value)
    if guess and free.value <= guess.value + 2 * POINT:
        return (
            f"With {results.sizes[-1]:,} phones, {name} is {reference} even without privacy, and guessing the "
            f"largest class gives {percent(guess.value)}: no ε can be recommended for it."
        )
    epsilon = smallest_epsilon(results, trust, metric, lambda value: value >= free.value - POINT - ROUNDING)
    found = results.figure(metric, trust, epsilon or largest) or loosest
    if epsilon is None:
        verdict = (
            f"{cohort}, no ε up to {largest:g} keeps the mean of {name} within one point of no privacy ({reference}): "
            f"ε = {largest:g} gives {percent(found.value)}. More phones narrow the gap."
        )
    else:
        verdict = (
            f"{cohort}, ε = {epsilon:g} is the smallest tried that keeps the mean of {name} within one point of no "
            f"privacy: {percent(found.value)} against {reference}."
        )
    spread = found.high - found.low
    close = spread > max(2 * POINT, abs(free.value - POINT - found.value))
    return verdict + " Chance could have decided this; confirm it with more repeats." * (
        close or results.sweep.repeats < 3
    )


def _on_statistics(results: Results, trust: Trust) -> str | None:
    largest = results.sweep.epsilons[-1]
    found = results.figure("top_emoji_found", trust, largest)
    if found is None:
        return None
    for_top = smallest_epsilon(results, trust, "top_emoji_found", lambda value: value >= _MOST_OF_THE_TOP)
    top = (
        f"{_MOST_OF_THE_TOP} of the top {TOP} emoji are found on average from ε = {for_top:g}"
        if for_top
        else f"{found.value:.2g} of the top {TOP} emoji are found on average at ε = {largest:g}"
    )
    return f"Among {results.sizes[-1]:,} phones, the emoji message rate {_on_rate(results, trust)}, and {top}."


def _on_rate(results: Results, trust: Trust) -> str:
    """The mean error is of the repeats that published the rate, so it counts only where all of them did."""
    largest = results.sweep.epsilons[-1]
    error = results.figure("emoji_message_rate_error", trust, largest)
    always = smallest_epsilon(results, trust, "emoji_message_rate_published", lambda share: share == 1)
    close = smallest_epsilon(results, trust, "emoji_message_rate_error", lambda value: value <= POINT / 2)
    if error is None:
        return f"is too noisy to publish even at ε = {largest:g}"
    if always is None:
        return f"is published in only some repeats even at ε = {largest:g}"
    if close is None:
        return f"is still off by {100 * error.value:.2f} points on average at ε = {largest:g}"
    epsilon = max(always, close)
    worst = (results.figure("emoji_message_rate_error", trust, epsilon) or error).high
    return f"is off by under half a point on average from ε = {epsilon:g} (the worst repeat there by {100 * worst:.2f})"


def _on_error(results: Results, trust: Trust, key: str, metric: Metric) -> str:
    """Only its user knows what error is small enough, so this gives the one at the usual ε."""
    epsilon = results.usual_epsilon
    start = f"With {results.sizes[-1]:,} phones and {trust} trust, the figures of {quoted(key)}"
    if error := results.steady(metric.name, trust, epsilon):
        return f"{start} are off by {significant(error.value)} on average at ε = {epsilon:g}."
    return f"{start} are too noisy to publish in every repeat at ε = {epsilon:g}."


def _on_local(results: Results, trust: Trust) -> str | None:
    epsilon = results.usual_epsilon
    local, shared = (results.figure("accuracy", each, epsilon) for each in (Trust.LOCAL, trust))
    if trust is Trust.LOCAL or local is None or shared is None:
        return None
    return (
        f"Trusting no other node (local) gives an accuracy of {percent(local.value)} at ε = {epsilon:g}, "
        f"against {percent(shared.value)} with {trust} trust."
    )

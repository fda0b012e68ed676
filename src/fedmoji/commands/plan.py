"""`fedmoji plan`."""

import json
import textwrap
from decimal import ROUND_DOWN, Context
from typing import Annotated

import typer

from fedmoji.options import Options, option, taking, task_options
from fedmoji.summary import Json

app = typer.Typer(add_completion=False)

_WHOM = {"all": "everyone", "class": "a class", "group": "a group"}


def run_options(
    epsilon: Annotated[float | None, option("Privacy", "E", "ε for one run, for each person.", "4")] = None,
    delta: Annotated[float | None, option("Privacy", "D", "δ for one run.", "1e-6")] = None,
    trust: Annotated[
        str | None, option("Privacy", "WHO", "Who adds the noise: distributed, local or central.", "distributed")
    ] = None,
    classes: Annotated[str | None, option("Cohort", "N|A,B", "The classes, or how many; 0 for no label.", "2")] = None,
    groups: Annotated[str | None, option("Cohort", "N|A,B", "The groups, or how many.", "0")] = None,
    period: Annotated[
        str | None, option("Cohort", "FROM:TO", "The period that the run will declare.", "a year, found privately")
    ] = None,
) -> None:
    """The run that is planned."""


@app.command()
@taking(run_options, task_options)
def plan(
    options: Options,
    phones: Annotated[int, typer.Option(metavar="N", help="How many phones will take part.")],
    error: Annotated[
        float, typer.Option(metavar="FRACTION", help="Find the phones needed for an interval of ± this.")
    ] = 0.01,
    runs: Annotated[int, typer.Option(metavar="N", help="Show what this many runs on the same people cost.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Before there is any data: the noise, the split of the budget, the errors to expect and the phones needed.

    Example: fedmoji plan --phones 50000 --epsilon 2 --runs 4
    """
    from fedmoji.simulations import planner

    planned = planner.plan(planner.settings_of(**options), phones, runs, error)
    if as_json:
        print(json.dumps(planned, indent=2, ensure_ascii=False))
    else:
        print("\n\n".join(part(planned) for part in (_noise, _budget, _errors, _runs)))


def _noise(planned: Json) -> str:
    return _filled(
        f"{planned['phones']:,} phones at ε = {planned['epsilon']:g}, δ = {planned['delta']:g} "
        f"(ρ = {planned['rho']:.3g}), trust {planned['trust']}. Spent on a single sum, that is a noise multiplier of "
        f"{planned['noise_multiplier']:.3g}, and noise of σ = {planned['sigma']:,.1f} phones in each value."
    )


def _budget(planned: Json) -> str:
    lines = [f"{'Budget':<54}{'of ρ':>7}{'multiplier':>12}  paid by"]
    for release in planned["releases"]:
        name = release["name"] + (f" × {release['count']}" if release["count"] > 1 else "")
        share = f"{release['share']:.1%}" if release["share"] >= 0.001 else "<0.1%"
        lines.append(
            f"  {release['task']:<9}{name:<43}{share:>7}{release['noise_multiplier']:>12,.1f}  {release['audience']}"
        )
    if any(release["audience"] == "evaluators" for release in planned["releases"]):
        lines.append("  A phone is a trainer or an evaluator, so those two costs do not add.")
    return "\n".join(lines)


def _errors(planned: Json) -> str:
    whom = [kind for kind, present in zip(_WHOM, (1, planned["classes"], planned["groups"]), strict=True) if present]

    def row(name: str, errors: list[str], needs: list[str]) -> str:
        return (
            f"{name:<44}" + "".join(f"{cell:>10}" for cell in errors) + "".join(f"{cell:>12}" for cell in needs)
        ).rstrip()

    wanted = f"phones for ±{100 * planned['wanted_error']:g}"
    lines = [
        f"{'Errors: 95% intervals, in points':<44}{'to expect':>{10 * len(whom)}}{wanted:>{max(12 * len(whom), 18)}}",
        row("", *[[_WHOM[kind] for kind in whom]] * 2),
    ]
    for statistic in planned["statistics"]:
        needs = statistic["phones_needed"]
        errors = [_error(statistic, kind) for kind in whom]
        lines.append(
            row(f"  {statistic['name']}", errors, [_phones(needs[kind]) if kind in needs else "" for kind in whom])
        )
    notes = [
        "These are for classes of one size, groups of one size, and people who use emoji as the study's did. For a "
        "model they say how well its score is measured; `fedmoji tradeoff` shows how good it is."
    ]
    if planned["phones_error"] is None:
        notes.append("The cohort is so small that even the number of phones is lost in the noise.")
    if planned["too_small"]:
        notes.append(f"Too few phones for: {'; '.join(planned['too_small'])}.")
    return "\n".join(lines + [_filled(note, "  ") for note in notes])


def _error(statistic: Json, whom: str) -> str:
    if whom not in statistic["error"]:
        asked_of_more = statistic["phones_needed"] or (() if statistic["error"] else ("all",))
        return "too few" if whom in asked_of_more else ""
    error = statistic["error"][whom]
    if statistic["unit"] == "PMI":
        return f"±{error:.2f} PMI"
    return "too few" if error >= 0.25 else f"±{100 * error:.{1 if error >= 0.01 else 2 if error >= 1e-4 else 4}f}"


def _phones(needed: int | None) -> str:
    return "too many" if needed is None else f"{needed:,}"


def _runs(planned: Json) -> str:
    runs = planned["runs"]
    together = (
        f"{runs['count']:,} runs on the same people cost ε = {runs['epsilon']:.3g} together. To stay within "
        f"ε = {planned['epsilon']:g}, give each ε = {_rounded_down(runs['epsilon_each_to_stay_within'])}. "
    )
    allowed = (
        f"A node's default budget of ε = {runs['node_budget']:g} allows {runs['within_node_budget']:,} of these runs."
    )
    return _filled(together * (runs["count"] > 1) + allowed)


def _rounded_down(epsilon: float) -> str:
    return f"{Context(prec=3, rounding=ROUND_DOWN).create_decimal_from_float(epsilon):f}"


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent)

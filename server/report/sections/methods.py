"""A methods paragraph for a paper, written from the run. It is quoted without the page, so it must be true alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from fedmoji.common.privacy.accounting import HOLLOW_EPSILON
from fedmoji.server.guarantee import SIZE_TESTS, TRIAL
from fedmoji.server.record import Run
from fedmoji.server.report.elements import Exhibit, Stamp
from fedmoji.server.report.markup import harmless
from fedmoji.server.report.page import Section
from fedmoji.server.report.references import Reference, cited_in
from fedmoji.server.report.sections.subjects import declared_period
from fedmoji.server.report.wording import counted, listed, power, quoted, rounded_up, shown, significant, whole

_PEOPLE = {
    "synthetic": "in a simulation on a synthetic population, which describes no real people",
    "table": "in a simulation on a table of messages, with one phone for each user id",
    "trial": "in a trial federation",
    "deployment": "in a federation",
}
_GAUSSIAN = "discrete Gaussian noise (Canonne, Kamath and Steinke 2020)"


@dataclass(frozen=True, eq=False)
class Methods(Exhibit):
    template: ClassVar = "blocks", "methods"

    paragraph: str
    version: str

    @property
    def references(self) -> list[Reference]:
        return cited_in(self.paragraph)

    @property
    def text(self) -> str:
        return harmless("\n\n".join([self.paragraph, *(each.text for each in self.references)]) + "\n")

    def files(self, title: str, caption: str, stamp: Stamp) -> dict[str, str]:
        software = (
            "@misc{fedmoji,\n  author = {{The fedmoji developers}},\n"
            "  title = {{fedmoji: private federated learning and statistics from emoji}},\n"
            f"  note = {{Version {re.sub(r'[^0-9A-Za-z.+-]', '', self.version)}}},\n}}\n"
        )
        return {"txt": self.text, "bib": "\n".join([software, *(each.bibtex for each in self.references)])}


def methods(run: Run, of_tasks: Sequence[str]) -> Methods:
    sentences = [*_data(run), *_mechanism(run), *_guarantee(run), *_intervals(run), *dict.fromkeys(of_tasks)]
    return Methods(" ".join(filter(None, sentences)), run.version)


def section(written: Methods) -> Section:
    return Section("methods", "Methods", "How these figures were made, in a paragraph to quote.", [written])


def _data(run: Run) -> Iterator[str]:
    yield f"The figures were computed with fedmoji {run.version} (run {run.run}), {_PEOPLE[run.source]}."
    size = (
        f"An estimated {shown(run.phones, whole)} phones had data" if run.phones else "The number of phones is unknown"
    )
    period = declared_period(run)
    yield f"{size}{f'; only messages {period} were used' if period else ''}."
    if run.stopped:
        yield "The run stopped after counting them, as too few had what its tasks need."
    elif run.settings.get("visits"):
        yield "It was a study of one visit, in which each phone was in one report."


def _mechanism(run: Run) -> Iterator[str]:
    """Of this run alone. A follow-up's `privacy` describes the weakest of its runs, which may be another."""
    privacy, trust = run.privacy, run.settings.get("trust", run.privacy.trust)
    yield "Each phone reduced its history to vectors of bounded L2 norm, and the figures come from sums of these."
    if trust == "none":
        yield "No noise was added to the sums."
    elif trust == "central":
        yield f"The server saw the exact sums, and was trusted to add {_GAUSSIAN} to them (central trust)."
    elif trust == "local":
        yield f"Each node added the whole of the {_GAUSSIAN} to its own sum before sending it (local trust)."
    elif privacy.helpers is None and not run.after:
        yield f"The nodes masked their sums, and each added a share of the {_GAUSSIAN} (distributed trust)."
    else:
        own = privacy.trust == trust and privacy.helpers
        helpers = f"at least {privacy.quorum} of {counted(privacy.helpers or 0, 'helper')}" if own else "its helpers"
        yield (
            f"Reports were masked, and the server and {helpers} each added a share of the {_GAUSSIAN}, sized so that "
            "the planned noise is left if any one of them takes its own share out (distributed trust)."
        )
    if any(each.name == SIZE_TESTS for each in privacy.releases):
        yield "The reports' sizes were tested on noisy random projections (Talwar 2022)."
    if run.searched and not run.stopped:
        how = "without noise" if trust == "none" else "by a noisy threshold, whose cost is in the budget"
        how = "in this run or one before it" if run.after else how
        yield (
            f"The classes of {listed(map(quoted, run.searched))} were not declared: they were found in the "
            f"simulation's table, outside those sums, {how}."
        )
    if run.after:
        yield f"The run follows run {run.after}{', and reuses some of its releases' * bool(run.reused)}."


def _guarantee(run: Run) -> Iterator[str]:
    privacy: Any = run.privacy
    if privacy.trust == "none":
        cause = "" if run.settings.get("trust") == "none" else ", since a run that they follow had no noise"
        yield f"The results are not differentially private{cause}."
        return
    price = f"ε = {privacy.epsilon:g} and δ = {power(privacy.delta)}"
    runs = f", for these {len(privacy.runs)} runs together" * bool(privacy.runs)
    if privacy.seeded:
        whose = "The noise" if run.settings.get("seed") is not None else "The noise of an earlier run"
        yield (
            f"{whose} came from a known seed, so the results are not differentially private. With secret noise, the "
            f"budget would have been {price}{runs}."
        )
        return
    yield (
        f"The results are (ε, δ)-differentially private (Dwork et al. 2006) with {price}{runs}. The unit is a "
        "phone, with one person's whole history and labels, and its neighbour is the same phone with no data; between "
        f"any two histories, ε is {rounded_up(privacy.epsilon_replace)}."
    )
    if privacy.epsilon > HOLLOW_EPSILON:
        yield "An ε this large gives next to no protection."
    yield from _accounting(run)
    yield from _against_whom(run)


def _accounting(run: Run) -> Iterator[str]:
    privacy: Any = run.privacy
    budget = f"Costs were added as zero-concentrated privacy (Bun and Steinke 2016), to ρ = {significant(privacy.rho)}"
    if privacy.helpers is None and not run.after:
        yield f"{budget}, with no credit for sampling."
    else:
        yield (
            f"{budget} as planned beforehand, with no credit for sampling, and converted by the exact curve of the "
            "Gaussian mechanism (Balle and Wang 2018; Smith and Thakurta 2022)."
        )


def _against_whom(run: Run) -> Iterator[str]:
    privacy = run.privacy
    if privacy.trust != run.settings.get("trust", privacy.trust):
        yield f"An earlier run had {privacy.trust} trust, which is weaker, and is the one that counts."
    if run.source in ("synthetic", "table"):
        yield "The guarantee covers the published outputs; whoever ran the simulation held all the data."
    elif privacy.trust == "central":
        yield "The guarantee covers the published outputs, and does not hold against the server."
    elif run.trial or TRIAL in run.remark:
        yield "The guarantee covers the published outputs, and not a trial's operator, who made every node's keys."
    else:
        yield f"The guarantee covers the sums that this run's server learned{_unless(run)}."
        yield "It does not hide that a node took part, nor a phone's data from the node that hosts it."


def _unless(run: Run) -> str:
    privacy = run.privacy
    if privacy.trust == "local":
        return ""
    if privacy.helpers is None:
        return ", provided that no node colludes with it"
    left = privacy.epsilon_colluding
    with_one = "no protection is left" if left is None else f"ε is {rounded_up(left)}"
    return f", provided that no helper colludes with it; with one that does, {with_one}"


def _intervals(run: Run) -> Iterator[str]:
    if not run.stopped:
        yield (
            "Intervals are 95% intervals for what the same phones would give without noise; they leave out sampling "
            "error unless they say otherwise."
        )

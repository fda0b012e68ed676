"""Makes the atlas's releases. This is the only part of it that spends the budget."""

from dataclasses import dataclass, field, replace

import numpy as np

from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.atlas import MAX_CHOSEN, CappedRate, Dated, Rate, RootsOverTime, Tally
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.scores import TrainerScores
from fedmoji.server import popularity
from fedmoji.server.atlas import periods, search
from fedmoji.server.atlas.budget import Allotment, Scale, allot, caps_rate
from fedmoji.server.atlas.releases import RATE, SHARES_OVER_TIME, TELLING, Release
from fedmoji.server.atlas.tallies import Means, Tallies
from fedmoji.server.bundling import ask_together
from fedmoji.server.popularity import Popularity
from fedmoji.server.study import Study
from fedmoji.server.sums import Sums
from fedmoji.server.task import Claims

A_YEAR = range(12)  # to plan with, until the months are found
GUESS_NAME, GUESS_PART = "a first guess at the rate", 0.01

_SCORE_NOISE = 2.8e-4  # in a mean score: enough to choose the emoji by
_SCORES_PART = (0.01, 0.14)  # the least and the most
# In one visit they also find the telling emoji. By the noise: the most, which grows where little else can be learned.
_VISIT_SCORES_PART = ((0.001, 0.005, 0.02), (0.3, 0.6, 0.85))
_PLAIN_RATE_PART = 0.35  # of its release, where the rate has no cap and so leaves the search no room
_CLEAR_TIME_LINE = 0.001  # the error in a share below which the weighted time line adds nothing


@dataclass(frozen=True)
class Survey:
    """What the releases gave. Every analysis is a function of this alone."""

    scale: Scale
    allotments: list[Allotment]
    remark: str  # for every file
    popularity: Popularity | None
    holdout: float = 0  # the share of the phones that `popularity` leaves out
    answers: dict[Release, Tallies] = field(default_factory=dict)  # one that was lost is missing
    fillers: dict[Release, Tallies] = field(default_factory=dict)  # what rode in the room that a release left
    needless: set[Release] = field(default_factory=set)  # since earlier ones found nothing for them to measure

    def tallies(self, release: Release) -> Tallies | None:
        return self.answers.get(release)

    def means(self, release: Release) -> Means | None:
        tallies = self.tallies(release)
        return Means.of(tallies) if tallies else None

    def weights(self, emoji: tuple[int, ...] | None = None) -> Floats:
        """For a test of each of these emoji, or of all."""
        weights = self.popularity.weights if self.popularity else popularity.PUBLIC
        return weights[list(emoji)] if emoji else weights


def scores_part(scale: Scale) -> float:
    """Of the budget, for the emoji in use."""
    telling = scale.one_visit and scale.compares and "preference" in scale.analyses
    noise, (least, most) = scale.sigma / scale.phones, _SCORES_PART
    if set(scale.analyses) <= {"sentiment", "model"}:  # these choose no emoji
        return least
    if telling:
        least, most = most, float(np.interp(noise, *_VISIT_SCORES_PART))
    return min(max((noise / _SCORE_NOISE) ** 2, least), most)


def conduct(study: Study, scale: Scale, rho: float) -> Survey:
    if scale.one_visit:
        return _from_one_visit(study, scale, rho)
    if guesses_rate(scale):
        guess = _guessed_rate(study.sums, scale, GUESS_PART * rho)
        scale, rho = replace(scale.after(GUESS_PART), rate=guess), rho * (1 - GUESS_PART)
    if not study.settings.period and has_time_lines(scale):
        months, cost = periods.find(study.sums, rho * periods.part_to_find(scale.phones, scale.sigma))
        scale, rho = replace(scale.after(cost / rho), months=months), rho - cost

    survey = Survey(scale, allot(scale), study.remark, study.popularity)
    for position, allotment in enumerate(survey.allotments):
        study.progress("Asking for the statistics", position, len(survey.allotments))
        if query := _completed(allotment.query, _candidates(allotment.release, survey)):
            cost = rho * allotment.part / sum(later.part for later in survey.allotments[position:])
            rho -= cost
            _release(study.sums, survey, allotment, query, cost)
        else:
            survey.needless.add(allotment.release)
    study.progress("Asking for the statistics", len(survey.allotments), len(survey.allotments))
    return survey


def in_advance(study: Study, scale: Scale, rho: float) -> Claims:
    part = scores_part(scale)
    asked = _stated(scale.after(part))
    return {_scores(study, scale): part * rho} | {query: (1 - part) * each.part * rho for query, each in asked.items()}


def guesses_rate(scale: Scale) -> bool:
    return not scale.one_visit and caps_rate(scale)


def has_time_lines(scale: Scale) -> bool:
    """Whether the cohort could still support one after paying to find its months."""
    left = scale.after(periods.part_to_find(scale.phones, scale.sigma))
    return any(allotment.release.time_line for allotment in allot(left))


def _from_one_visit(study: Study, scale: Scale, rho: float) -> Survey:
    part = scores_part(scale)
    found, asked = popularity.ask(study.sums, _scores(study, scale), part * rho), _stated(scale.after(part))
    survey = Survey(scale.after(part), list(asked.values()), study.remark, found, study.settings.holdout)
    for query, each in asked.items():
        if isinstance(query, Tally) and (total := study.sums.ask(each.release.name, query, each.part * rho)):
            survey.answers[each.release] = Tallies.of(query, total)
    return survey


def _scores(study: Study, scale: Scale) -> TrainerScores:
    """The same query as the trait model's, where that is of the same label."""
    by = (scale.label, scale.classes) if scale.compares else (None, ())
    return popularity.of_trainers(*by, phones_a_sigma=study.phones_a_sigma)


def _stated(scale: Scale) -> dict[Query, Allotment]:
    """With no earlier answer to go by, a query names the emoji that are most used anywhere."""
    return {_completed(each.query, _ranked()) or each.query: each for each in allot(scale)}


def _ranked() -> Integers:
    return np.argsort(lexicon.RANK, kind="stable")[: len(lexicon.RANKING)]


def _guessed_rate(sums: Sums, scale: Scale, rho: float) -> float:
    """The usual rate, as far as this cohort's is not seen to differ."""
    query = Rate(clip_norm=Rate().bound)
    total = sums.ask(GUESS_NAME, query, rho)
    if total is None:
        return scale.rate
    ratios = Means.of(Tallies.of(query, total)).ratios[0, 0, 0]
    apart = float(ratios.value) - scale.rate
    trust = max(1 - 4 * float(ratios.noise) / max(apart**2, 1e-12), 0) if ratios.counted else 0
    return max(scale.rate + trust * apart, 0)


def _candidates(release: Release, survey: Survey) -> Integers:
    """The emoji to ask about, the most promising first."""
    if release is TELLING and (found := survey.fillers.get(RATE)):
        return search.found_in(found)
    return survey.popularity.most_used() if survey.popularity else _ranked()


def _completed(query: Tally, candidates: Integers) -> Tally | None:
    """With its natural clip norm, and the first candidates for its stand-ins. None if it needs some and has none."""
    if stand_ins := getattr(query, "emoji", None):
        if not len(candidates):
            return None
        query = query.model_copy(update={"emoji": tuple(sorted(candidates[: len(stand_ins)].tolist()))})
    return query.model_copy(update={"clip_norm": query.bound})


def _release(sums: Sums, survey: Survey, allotment: Allotment, query: Tally, rho: float) -> None:
    release, filler = allotment.release, _filler(survey, allotment, sums.sigma(rho))
    if filler is None:
        if total := sums.ask(release.name, query, rho):
            survey.answers[release] = Tallies.of(query, total)
        return
    own = _PLAIN_RATE_PART if release is RATE and not isinstance(query, CappedRate) else 1
    if totals := ask_together(sums, name_of(allotment, survey.scale), {query: own * rho}, rho, filler=filler):
        survey.answers[release] = Tallies.of(query, totals[query])
        survey.fillers[release] = Tallies.of(filler, totals[filler])


def name_of(allotment: Allotment, scale: Scale) -> str:
    return allotment.release.name + " and telling emoji" * (allotment.release is RATE and scale.searches)


def _filler(survey: Survey, allotment: Allotment, sigma: float) -> Tally | None:
    """A query for finding things, in the room that the usual phone leaves in this release."""
    if allotment.release is RATE and survey.scale.searches:
        return search.query_for(survey.scale, survey.popularity, sigma)
    if allotment.release is SHARES_OVER_TIME and allotment.errors["all"] > _CLEAR_TIME_LINE:
        assert isinstance(allotment.query, Dated)
        chosen = tuple(sorted(_candidates(SHARES_OVER_TIME, survey)[:MAX_CHOSEN].tolist()))
        return RootsOverTime(edges=allotment.query.edges, emoji=chosen) if chosen else None
    return None

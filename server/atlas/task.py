"""Makes the releases, then has each analysis read them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from fedmoji.common.labels import MAX_CLASSES
from fedmoji.server.atlas import periods, usage
from fedmoji.server.atlas.budget import Scale
from fedmoji.server.atlas.differences import differences
from fedmoji.server.atlas.forecast import forecast
from fedmoji.server.atlas.network import networks
from fedmoji.server.atlas.notes import gaps, notes
from fedmoji.server.atlas.options import ANALYSES, AtlasOptions
from fedmoji.server.atlas.result import AtlasResult
from fedmoji.server.atlas.score import errors
from fedmoji.server.atlas.statistics import Statistics
from fedmoji.server.atlas.survey import A_YEAR, Survey, conduct, in_advance, scores_part
from fedmoji.server.atlas.tables import Chapter, Fields
from fedmoji.server.atlas.telling import telling
from fedmoji.server.atlas.timeline import time
from fedmoji.server.atlas.vectors import from_use
from fedmoji.server.deferred import Deferred
from fedmoji.server.discoveries import FALSE_DISCOVERIES
from fedmoji.server.study import Study, key_of
from fedmoji.server.sums import Exact, StandIn
from fedmoji.server.task import Claims, Outlook, Task

ESTIMATORS: dict[str, tuple[Callable[[Survey], Chapter], ...]] = {
    "popularity": (usage.popularity,),
    "preference": (telling,),
    "sentiment": (usage.sentiment,),
    "differences": (differences,),
    "co-use": (networks, from_use),
    "time": (time,),
}


@dataclass(frozen=True)
class Atlas(AtlasOptions, Task[AtlasResult]):
    """Population statistics of emoji: for everyone, for each class of `by`, and for each class of `group`."""

    kind: ClassVar[str] = "stats"
    findings: ClassVar[type[AtlasResult]] = AtlasResult
    fewest: ClassVar[float] = 30

    def obstacle(self, study: Study) -> None:
        """Without classes, it still has figures for everyone."""

    @property
    def heading(self) -> str:
        by = " and ".join(f"“{label.name}”" for label in self.labels)
        return "Statistics of emoji use" + f", by {by}" * bool(by)

    def for_popularity(self, study: Study, rho: float) -> float:
        return rho * scores_part(self.scale(study, rho))

    def in_advance(self, study: Study, rho: float) -> Claims:
        return in_advance(study, self.scale(study, rho), rho)

    def run(self, study: Study, rho: float) -> AtlasResult:
        survey = conduct(study, self.scale(study, rho), rho)
        atlas, scale = usage.basics(survey) if study.scored_only else analyse(survey), survey.scale
        everyone = ["all", *map(key_of, scale.classes)]
        always: Fields = {
            "emoji_message_rate": dict.fromkeys(everyone) | atlas.result.get("emoji_message_rate", {}),
            "emoji_share": {key: {} for key in everyone} | atlas.result.get("emoji_share", {}),
        }
        found = AtlasResult(
            label=scale.label,
            group=scale.group,
            classes=list(scale.classes),
            analyses=list(scale.analyses),
            too_small=[] if study.scored_only else gaps(study, survey),
            false_discovery_rate=FALSE_DISCOVERIES,
            by_group=Statistics(**atlas.by_group),
            **{**atlas.result, **always},
        )
        if study.scored_only:
            return found
        said = (*study.dropped(self.by, MAX_CLASSES), *notes(study, survey, found, picked=bool(self.analyses)))
        files = {f"stats/{table.statistic}.csv": partial(table.csv, study.remark) for table in atlas.tables}
        return found.model_copy(update={"notes": said}).with_files(Deferred({**files, **atlas.files}))

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        return forecast(self.scale(study, rho), sums, rho, dated=bool(study.settings.period))

    def score(self, study: Study, sums: Exact, found: AtlasResult) -> dict[str, float]:
        return errors(found, sums)

    def scale(self, study: Study, rho: float) -> Scale:
        period, one_visit, found = study.settings.period, bool(study.settings.visits), study.popularity
        scale = Scale(
            study.phones,
            study.classes(self.by, MAX_CLASSES),
            study.classes(self.group),
            tuple(self.analyses or ANALYSES),
            study.sums.sigma(rho),
            periods.declared(*period) if period else range(0) if one_visit else A_YEAR,
            self.by.name if self.by else None,
            self.group.name if self.group else None,
            one_visit=one_visit,
        )
        return replace(scale, users=min(found.people / study.phones, 1), breadth=found.breadth) if found else scale


def analyse(survey: Survey) -> Chapter:
    picked = (estimator for name in ESTIMATORS if name in survey.scale.analyses for estimator in ESTIMATORS[name])
    return sum((estimator(survey) for estimator in picked), usage.basics(survey))

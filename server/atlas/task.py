"""Makes the releases, then has each analysis read them."""

from collections.abc import Callable

from fedmoji.server.atlas import usage
from fedmoji.server.atlas.differences import differences
from fedmoji.server.atlas.network import networks
from fedmoji.server.atlas.notes import notes, too_small
from fedmoji.server.atlas.survey import Survey, conduct
from fedmoji.server.atlas.tables import Chapter
from fedmoji.server.atlas.telling import telling
from fedmoji.server.atlas.timeline import time
from fedmoji.server.atlas.vectors import from_use
from fedmoji.server.study import Findings, Study, key_of

ESTIMATORS: dict[str, tuple[Callable[[Survey], Chapter], ...]] = {
    "popularity": (usage.popularity,),
    "preference": (telling,),
    "sentiment": (usage.sentiment,),
    "differences": (differences,),
    "co-use": (networks, from_use),
    "time": (time,),
}


def run(study: Study, rho: float) -> Findings:
    survey = conduct(study, rho)
    atlas, missing = analyse(survey), too_small(survey.scale, survey.allotments)
    result = {
        "analyses": list(survey.scale.analyses),
        "too_small": [{"analysis": analysis, "what": what} for analysis, what in missing],
        **atlas.result,
        "by_group": atlas.by_group,
    }
    everyone = ["all", *map(key_of, study.classes)]
    result["emoji_message_rate"] = dict.fromkeys(everyone) | atlas.result.get("emoji_message_rate", {})
    result["emoji_share"] = {key: {} for key in everyone} | atlas.result.get("emoji_share", {})

    files = {f"stats/{table.statistic}.csv": table.csv(study.remark) for table in atlas.tables}
    return Findings(result, files | atlas.files, notes(survey, result))


def analyse(survey: Survey) -> Chapter:
    picked = (estimator for name in ESTIMATORS if name in survey.scale.analyses for estimator in ESTIMATORS[name])
    return sum((estimator(survey) for estimator in picked), usage.basics(survey))

"""A section for each analysis of the atlas."""

from dataclasses import replace

from fedmoji.server.atlas.report import about, co_use, differences, popularity, preference, sentiment, time
from fedmoji.server.atlas.report.view import View
from fedmoji.server.atlas.statistics import Analyses, in_a_sentence
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section

_SECTIONS = {
    "popularity": popularity.section,
    "preference": preference.section,
    "sentiment": sentiment.section,
    "differences": differences.section,
    "co-use": co_use.section,
    "time": time.section,
}


def sections(stats: Analyses) -> list[Section]:
    atlas = View.of(stats)
    # Two statistics come with any analysis.
    basic = {
        "popularity": atlas.overall("emoji_message_rate"),
        "preference": atlas.overall("emoji_share") or stats.popular,
    }
    made = {name: make(atlas) for name, make in _SECTIONS.items() if name in atlas.stats.analyses or basic.get(name)}
    return [_with_gaps(section, name, atlas) for name, section in made.items() if section]


def omissions(stats: Analyses) -> list[Omission]:
    return list(about.omissions(View.of(stats), list(_SECTIONS)))


def _with_gaps(section: Section, analysis: str, atlas: View) -> Section:
    gaps = [gap for gap in atlas.stats.too_small if gap.analysis == analysis]
    if not gaps:
        return section
    return replace(section, gap=f"At this ε the cohort is too small for: {in_a_sentence(gaps)}")

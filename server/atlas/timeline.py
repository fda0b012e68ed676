"""Time: the rate and the top emoji period by period, and the rhythm of the week and the day."""

from dataclasses import replace

import numpy as np

from fedmoji.common import dates
from fedmoji.common.queries.atlas import Dated, SharesOverTime
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas import periods
from fedmoji.server.atlas.releases import HOURS, RATE_OVER_TIME, SHARES_OVER_TIME, TOP_OVER_TIME, WEEKDAYS
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.atlas.tallies import Means, agreeing
from fedmoji.server.atlas.trends import trends
from fedmoji.server.figures import Figures, Ratios

_HOURS = tuple(f"{hour:02d}-{hour + 1:02d}" for hour in range(24))
_TOP = 10  # emoji of a period in result.json; the CSV has all


def time(survey: Survey) -> Chapter:
    return _rate(survey) + _shares(survey) + _rhythms(survey)


def _periods(means: Means) -> Axis:
    assert isinstance(means.query, Dated)
    return Axis.of("period", periods.labels(means.query.edges))


def _agreeing(means: Means, ratios: Ratios) -> Figures:
    return agreeing(ratios.figures(), means.who, ratios.count)


def _named(axis: Axis) -> Chapter:
    return Chapter(result={"periods": [label for (label,) in axis.labels]})


def _rate(survey: Survey) -> Chapter:
    if not (means := survey.means(RATE_OVER_TIME)):
        return Chapter()
    table = Table("rate_over_time", [Axis.of_who(means.who), _periods(means)], _agreeing(means, means.ratios[..., 0]))
    return _named(_periods(means)) + Chapter.of(table)


def _shares(survey: Survey) -> Chapter:
    if not (means := survey.means(SHARES_OVER_TIME)):
        return Chapter()
    moving = trends(
        means, survey.fillers.get(SHARES_OVER_TIME), survey.weights(), survey.scale.users * survey.scale.phones
    )
    tables = [_share_table("share_over_time", survey, means, slice(None))]
    if parts := survey.means(TOP_OVER_TIME):
        tables.append(_share_table("top_over_time", survey, parts, slice(1, None)))

    followed = {emoji for found in moving.result.values() for listed in found.emoji.values() for emoji in listed}
    chapter = Chapter.of(*(_shortened(table, followed) for table in tables))
    return _named(_periods(means)) + replace(chapter, tables=tables) + moving


def _share_table(statistic: str, survey: Survey, means: Means, rows: slice) -> Table:
    assert isinstance(means.query, SharesOverTime)
    figures = means.ratios[rows].listed(survey.weights(means.query.emoji))
    emoji = Axis.of("emoji", (EMOJI[index] for index in means.query.emoji or range(len(EMOJI))))
    return Table(statistic, [Axis.of_who(means.who[rows]), _periods(means), emoji], figures)


def _shortened(table: Table, followed: set[str]) -> Table:
    """Each period's top emoji, and those that trend."""
    order = np.argsort(np.where(table.figures.known, -table.figures.value, 0), axis=-1, kind="stable")
    listed = (np.argsort(order, axis=-1) < _TOP) | [emoji in followed for (emoji,) in table.axes[-1].labels]
    return Table("share_over_time", table.axes, table.figures.where(listed))


def _rhythms(survey: Survey) -> Chapter:
    tables = [
        Table(statistic, [Axis.of_who(means.who), Axis.of(statistic, labels)], _agreeing(means, means.ratios[:, 0]))
        for statistic, release, labels in (("weekday", WEEKDAYS, dates.WEEKDAYS), ("hour", HOURS, _HOURS))
        if (means := survey.means(release))
    ]
    return Chapter.of(*tables)

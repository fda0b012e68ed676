"""The co-use network of Chen et al. (2018): each emoji linked to its five highest positive PMIs, and communities."""

import numpy as np

from fedmoji.server.atlas.pairs import Counts
from fedmoji.server.atlas.releases import PAIRS
from fedmoji.server.atlas.statistics import Link, Network
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.csv_table import as_csv
from fedmoji.server.estimates import Z
from fedmoji.server.figures import Figures, in_sigmas

NEIGHBOURS = 5
_RIVALS = 100  # about how many pairs of one emoji could have taken a place among its neighbours


def networks(survey: Survey) -> Chapter:
    if not (tallies := survey.tallies(PAIRS)):
        return Chapter()
    counts = [Counts.of(tallies, row, survey.weights()) for row in range(len(tallies.who))]
    emoji = counts[0].emoji
    upper = np.triu_indices(len(emoji), 1)
    pairs = Axis(("emoji", "with"), [(emoji[first], emoji[second]) for first, second in zip(*upper, strict=True)])
    table = Table("co_use", [Axis.of_who(tallies.who), pairs], Figures.stack([_links(each)[upper] for each in counts]))

    links: list[list[Link]] = [[] for _ in tallies.who]
    for (row, _), (_, _, first, second), estimate in table.ranked():
        links[row].append(Link(a=first, b=second, pmi=estimate))
    found = {
        who: Network(links=own, communities=_communities(own, each))
        for who, own, each in zip(tallies.who, links, counts, strict=True)
    }
    members = [
        (*who, str(number), member)
        for who, network in found.items()
        for number, community in enumerate(network.communities, 1)
        for member in community
    ]
    listing = as_csv("communities", ("by", "name", "community", "emoji"), members, survey.remark)
    return Chapter(
        [table], {"co_use": {who.key: found[who] for who in found}}, files={"stats/communities.csv": listing}
    )


def _links(counts: Counts) -> Figures:
    pmi = counts.pmi()
    eligible = pmi.known & (pmi.low > 0)
    score = np.where(eligible, pmi.value, 0)
    order = np.argsort(-score, axis=1, kind="stable")
    near = np.argsort(order, axis=1) < NEIGHBOURS
    # A link won by beating the runner-up of either end, which is a threshold like any other.
    runner_up = np.where(near, 0, score).max(axis=1)
    sigma = np.where(eligible, (pmi.high - pmi.value) / Z, 1)
    lead = in_sigmas(score - np.maximum(np.minimum.outer(runner_up, runner_up), Z * sigma), sigma**2)
    return pmi.where(eligible & (near | near.T)).selected(np.minimum(lead, counts.gap), _RIVALS).within(0, np.inf)


def _communities(links: list[Link], counts: Counts) -> list[list[str]]:
    import networkx as nx  # slow to load

    graph = nx.Graph()
    place = {sequence: at for at, sequence in enumerate(counts.emoji)}  # numbers, since sets of text have no order
    graph.add_weighted_edges_from((place[link.a], place[link.b], link.pmi.value) for link in links)
    found = [
        sorted(each, key=lambda at: (-counts.margins[at], at))
        for each in nx.community.louvain_communities(graph, seed=0)
    ]
    return [[counts.emoji[at] for at in each] for each in sorted(found, key=lambda each: (-len(each), each))]

"""Which emoji share a message: the networks, each emoji's neighbours, and how those drift with the seasons."""

from fedmoji.common import vocabulary
from fedmoji.server.atlas.network import NEIGHBOURS
from fedmoji.server.atlas.report.view import ALL, View
from fedmoji.server.atlas.statistics import Drift, Network, Parts
from fedmoji.server.report.blocks import Block, emoji_lists, figure, folded, terms
from fedmoji.server.report.charts import network
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import UNKNOWN, hundredths, on_the_lists, points, quoted, ranked, shown, together

_NETWORKS = 8  # of classes
_ROWS = 12


def section(atlas: View) -> Section:
    networks = {name: part for name, part in (atlas.stats.co_use or {}).items() if part.links}
    if atlas.stats.co_use is None:
        return Section("co-use", "Co-use", "Nothing is known of which emoji go together at this ε.")
    if not networks:
        return Section("co-use", "Co-use", "No pair of emoji shares messages often enough to clear the noise.")
    main = ALL if ALL in networks else next(iter(networks))
    others = [name for name in networks if name != main]
    caption = (
        "A line joins an emoji to those that share its messages most beyond chance, and is thicker for a higher "
        "pointwise mutual information (PMI). A disc is a community; its number and colour mean nothing from one "
        "network to the next."
        f"{atlas.false_discoveries}"
    )
    blocks = [
        _network(main, networks[main], caption),
        *(folded(_title(name), _network(name, networks[name], caption)) for name in others[:_NETWORKS]),
        f"{_NETWORKS} of {len(others)} classes are drawn; the CSV tables have all." * (len(others) > _NETWORKS),
        _neighbours(atlas, networks[main]),
        _drift(atlas),
    ]
    return Section("co-use", "Co-use", _lead(main, networks[main]), blocks)


def _lead(name: str, part: Network) -> str:
    communities = part.communities
    examples = " and ".join(together(members[:4]) for members in communities[:2])
    kinds = f"{len(communities)} communities, such as" if len(communities) > 1 else "one community, with"
    among = "" if name == ALL else f" of {quoted(name)}"
    return f"By the messages{among} that they share, {sum(map(len, communities)):,} emoji fall into {kinds} {examples}."


def _network(name: str, part: Network, caption: str) -> Block:
    pairs, strengths = [(link.a, link.b) for link in part.links], [link.pmi for link in part.links]
    chart = network(pairs, part.communities, strengths, "PMI")
    return figure(_title(name), chart, caption)


def _title(name: str) -> str:
    return "Everyone's network" if name == ALL else f"The network of {quoted(name)}"


def companions(part: Network) -> dict[str, Parts]:
    linked: dict[str, Parts] = {}
    for link in part.links:
        linked.setdefault(link.a, {})[link.b] = linked.setdefault(link.b, {})[link.a] = link.pmi
    return linked


def _neighbours(atlas: View, part: Network) -> Block:
    linked = companions(part)
    used = [emoji for emoji in [*ranked(atlas.overall("emoji_share") or {}), *linked] if ranked(linked.get(emoji, {}))]
    drawn = {emoji: linked[emoji] for emoji in list(dict.fromkeys(used))[:_ROWS]}
    lists = emoji_lists(drawn, NEIGHBOURS, hundredths)
    caption = "The companions of the most used emoji, each over its pointwise mutual information."
    caption += on_the_lists(drawn, NEIGHBOURS)
    return lists and figure("Neighbours from use", lists, caption)


def _drift(atlas: View) -> Block:
    if atlas.stats.drift is None:
        return ""
    drifting = atlas.stats.drift[:_ROWS]
    if not drifting:
        return "No emoji's companions are seen to change between seasons by more than the noise."
    return figure(
        "Drift with the seasons",
        terms({f"{each.emoji} {vocabulary.name(each.emoji)}": drifted(each) for each in drifting}),
        "Emoji whose companions change by more than the noise, with their neighbours from use.",
    )


def drifted(drift: Drift) -> str:
    near = (f"In {at}: {together(drift.neighbours[at][:NEIGHBOURS]) or UNKNOWN}." for at in drift.seasons)
    change = f"In {drift.seasons[0]}, the share of {drift.companion} is {shown(drift.change, points)} among its pairs."
    return " ".join([*near, change])

"""What the atlas adds to the parts that every report has: who was studied, what is missing, and the methods."""

from collections.abc import Iterator

from fedmoji.server.atlas.report.view import View
from fedmoji.server.findings import Figure
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.wording import by_label, counted, listed, quoted, shown, whole

_NAMED = 12


def facts(atlas: View, phones: Figure) -> dict[str, str]:
    stats, found = atlas.stats, {}
    if stats.periods:
        found["Period"] = f"Enough phones wrote from {stats.periods[0]} to {stats.periods[-1]} for time lines."
    if stats.label and any(stats.class_share.values()):
        sizes = [f"{quoted(name)} {shown(share)}" for name, share in list(stats.class_share.items())[:_NAMED]]
        sizes += [f"{len(stats.class_share) - _NAMED:,} more"] * (len(stats.class_share) > _NAMED)
        small = [quoted(name) for name in atlas.classes if name not in stats.class_share]
        left_out = f" Too small to count, and left out of these shares: {listed(small)}." if small else ""
        text = f"{listed(sizes)} of those who have a class and a message.{left_out}"
        if phones and not small and len(sizes) <= _NAMED and all(stats.class_share.values()):
            people = (whole(float(f"{phones.value * each.value:.2g}")) for each in stats.class_share.values() if each)
            text += f" If every phone has both, that is about {listed(people)} people."
        found[by_label(stats.label)] = text
    return found


def omissions(atlas: View, analyses: list[str]) -> Iterator[Omission]:
    stats = atlas.stats
    for gap in stats.too_small:
        yield Omission(gap.what, "Too few phones at this ε.", gap.remedy)
    for name in analyses:
        if name == "differences" and len(atlas.classes) < 2:
            remedy = "Declaring two classes that many phones have." if stats.label else "A label, with two classes."
            yield Omission("Differences between classes, and telling emoji", "There are no two classes.", remedy)
        elif name not in stats.analyses:
            yield Omission(f"The analysis “{name}”", "It was not asked for.", "Picking it among the analyses.")


def methods(atlas: View) -> Iterator[str]:
    stats = atlas.stats
    yield "The population statistics follow Chen et al. 2018, but are means over people, each of whom counts once."
    kinds = {
        "emoji in use": stats.popular,
        "telling emoji": stats.telling is not None,
        "differences between classes": stats.differences,
        "links between emoji": stats.co_use,
        "trends": stats.trends,
    }
    lists, rate = [name for name, made in kinds.items() if made], stats.false_discovery_rate
    if lists and rate:
        yield (
            f"Each list of findings ({listed(lists)}) was held to a false discovery rate of {rate:.0%} (Benjamini and "
            "Hochberg 1995), with weighted hypotheses (Genovese, Roeder and Wasserman 2006)."
        )
    if tested := stats.differences:
        corrected = "" if rate else f", at a family-wise error rate of {100 * tested.alpha:g}%"
        count = counted(tested.tests, "two-sided test")
        yield f"Classes were compared in {count}, counting noise and sampling error{corrected}."
    if any(part.links for part in (stats.co_use or {}).values()):
        yield "Links are by pointwise mutual information, and communities by the Louvain method (Blondel et al. 2008)."

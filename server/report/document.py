"""A run's report: the headline findings, what was learned, what it cost, and what the server saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fedmoji.server.findings import Findings
from fedmoji.server.record import About, Run
from fedmoji.server.report.blocks import Tile, tile
from fedmoji.server.report.page import Section, fragment, page
from fedmoji.server.report.sections import cost, emoji_map, server_view
from fedmoji.server.report.wording import counted, listed, power, quoted, whole

_SOURCES = {
    "synthetic": "A simulation of a synthetic population",
    "table": "A simulation on a table of messages",
    "trial": "A trial federation",
    "deployment": "A federated run",
}


def render(run: Run, found: Mapping[str, Findings], first: Sequence[Section] = ()) -> str:
    learned, price = _learned(run, found), cost.section(run)
    favourites = [emoji for each in found.values() for emoji in each.favourites()]
    has_tables = any(name.endswith(".csv") for asked in run.tasks for name in asked.files)
    return page(
        _heading(run),
        f"{_title(run)}. " * (_heading(run) != _title(run)) + _lead(run),
        [*first, *learned, price, server_view.section(run), emoji_map.section(favourites)],
        about=_about(run),
        remark=run.remark,
        forbidden=not run.privacy.publishable,
        notes=run.notes,
        tiles=_tiles(run, found),
        findings=[*(section for section in learned if any(section.blocks)), price],
        footer=f"Run {run.run}, by fedmoji {run.version}. "
        + "The figures are in result.json. " * (not first)
        + "The CSV tables add intervals with sampling error, to generalise beyond these phones. " * has_tables
        + run.remark,
    )


def overview(run: Run, found: Mapping[str, Findings]) -> str:
    """For a notebook."""
    return fragment(
        [],
        title=_heading(run),
        remark=run.remark,
        forbidden=not run.privacy.publishable,
        notes=run.notes,
        tiles=_tiles(run, found),
        findings=[*_learned(run, found), cost.section(run)],
    )


def _learned(run: Run, found: Mapping[str, Findings]) -> list[Section]:
    """Where two tasks have sections of one name, the later ones bear their key."""
    sections: list[Section] = []
    for number, asked in enumerate(run.tasks, 1):
        missing = [Section(asked.key, asked.key.capitalize(), asked.obstacle or "")]
        for section in found[asked.key].sections() if asked.key in found else missing:
            anchor = "-".join(section.anchor.split())
            if anchor in ("cost", "server", "map", "you", *(earlier.anchor for earlier in sections)):
                anchor = f"{anchor}-{number}"
            repeated = any(earlier.title == section.title for earlier in sections)
            sections.append(replace(section, anchor=anchor, title=section.title + f" ({asked.key})" * repeated))
    return sections


def _heading(run: Run) -> str:
    return run.study.title if run.study and run.study.title else _title(run)


def _about(run: Run) -> dict[str, str]:
    study = run.study or About()
    about = {
        "Purpose": study.purpose,
        "Contact": study.contact,
        "Study file": study.sha256 and f"SHA-256 {study.sha256}",
    }
    return {term: text for term, text in about.items() if text}


def _title(run: Run) -> str:
    if not (size := run.phones):
        return "Too few phones to learn from"
    roundings = (float(f"{size.value:.{digits}g}") for digits in range(2, 9))
    phones = whole(next((each for each in roundings if size.low <= each <= size.high), size.value))
    return f"The emoji of about {phones} {'synthetic ' * (run.source == 'synthetic')}phones"


def _lead(run: Run) -> str:
    labels, period = (
        [quoted(str(name)) for name in map(run.settings.get, ("label", "group")) if name],
        run.settings.get("period"),
    )
    about = [
        f"{_SOURCES[run.source]} on {counted(run.nodes, 'node')}",
        f"by {listed(labels)}" if labels else "",
        "from {} to {}".format(*period) if isinstance(period, list) else "",
    ]
    return (
        f"{', '.join(filter(None, about))}. Ranges are 95% intervals for what these same phones would give without "
        "privacy. What the noise swamps is called unknown, and is never ranked."
    )


def _tiles(run: Run, found: Mapping[str, Findings]) -> list[Tile]:
    privacy = run.privacy
    if not (privacy.publishable and privacy.delta):
        promise = Tile("Privacy", "none", "the noise is known" if privacy.epsilon else "no noise was added")
    else:
        covered = "what is published only" if privacy.trust == "central" else f"{privacy.trust} trust"
        promise = Tile("Privacy for each person", f"ε = {privacy.epsilon:g}", f"δ = {power(privacy.delta)}; {covered}")
    return [tile("Phones", run.phones, whole), *(each for part in found.values() for each in part.tiles()), promise]

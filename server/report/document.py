"""A run's report: who was studied, the headline findings, what was learned, what it cost, and the methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fedmoji.server.findings import Findings
from fedmoji.server.record import Run
from fedmoji.server.report.blocks import Tile, tile
from fedmoji.server.report.elements import Stamp
from fedmoji.server.report.lookup import lookup
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section, fragment, page
from fedmoji.server.report.saving import Charts
from fedmoji.server.report.sections import cost, emoji_map, methods, missing, server_view, subjects
from fedmoji.server.report.wording import TOO_SMALL, power, whole

_OWN_ANCHORS = ("top", "you", "missing", "cost", "server", "methods", "map")
_READING = (
    "Ranges are 95% intervals for what these same phones would give without privacy. What the noise swamps is called "
    "unknown, and is never ranked."
)


def render(run: Run, found: Mapping[str, Findings], first: Sequence[Section] = ()) -> str:
    learned, closing = _flat(_learned(run, found)), _closing(run, found)
    has_tables = any(name.endswith(".csv") for asked in run.tasks for name in asked.files)
    return page(
        subjects.heading(run),
        _READING,
        [*first, *learned, *closing],
        stamp=stamp(run),
        about=subjects.facts(run, (each.cohort_facts(run.phones) for each in found.values())),
        forbidden=not run.privacy.publishable,
        notes=[note for note in run.notes if not note.startswith(TOO_SMALL)],  # that one has a section
        tiles=_tiles(run, found),
        findings=[
            *(section for section in learned if any(section.blocks)),
            *(section for section in closing if section.anchor in ("missing", "cost")),
        ],
        footer=f"Run {run.run}, by fedmoji {run.version}. "
        + "The figures are in result.json. " * (not first)
        + "The run's CSV files add intervals with sampling error, to generalise beyond these phones. " * has_tables
        + run.remark,
        lookup=lookup(_favourites(found), [each.emoji_cards() for each in found.values()]),
    )


def overview(run: Run, found: Mapping[str, Findings]) -> str:
    """For a notebook."""
    return fragment(
        [],
        title=subjects.heading(run),
        remark=run.remark,
        forbidden=not run.privacy.publishable,
        notes=run.notes,
        tiles=_tiles(run, found),
        findings=[*_flat(_learned(run, found)), cost.section(run)],
    )


def charts(run: Run, found: Mapping[str, Findings], key: str | None) -> Charts:
    """Of the whole page, or of one task."""
    learned = _learned(run, found)
    anchors = None if key is None else [section.anchor for section in learned[key]]
    return Charts.of([*_flat(learned), *_closing(run, found)], stamp(run), anchors)


def methods_of(run: Run, found: Mapping[str, Findings]) -> methods.Methods:
    return methods.methods(run, [each.methods_text() for each in found.values()])


def stamp(run: Run) -> Stamp:
    privacy = run.privacy
    promise = f" ε = {privacy.epsilon:g}, δ = {privacy.delta:g}" if privacy.publishable else ""
    promise += f" for {len(privacy.runs)} runs together" * bool(promise and privacy.runs)
    promise += f", {privacy.trust} trust." * bool(promise)
    titles = dict.fromkeys([subjects.heading(run), subjects.cohort(run)])
    return Stamp(
        run.remark,
        f"{'. '.join(titles)}.{promise} Run {run.run}, fedmoji {run.version}.",
        "Ranges are 95% intervals for what the same phones would give without noise.",
    )


def _learned(run: Run, found: Mapping[str, Findings]) -> dict[str, list[Section]]:
    """By task. Where two have sections of one name, the later ones bear their key."""
    learned: dict[str, list[Section]] = {}
    for number, asked in enumerate(run.tasks, 1):
        absent = [Section(asked.key, asked.key.capitalize(), asked.obstacle or "")]
        learned[asked.key] = []
        for section in found[asked.key].sections() if asked.key in found else absent:
            anchor, earlier = "-".join(section.anchor.split()), _flat(learned)
            if anchor in (*_OWN_ANCHORS, *(each.anchor for each in earlier)):
                anchor = f"{anchor}-{number}"
            repeated = any(each.title == section.title for each in earlier)
            title = section.title + f" ({asked.key})" * repeated
            learned[asked.key].append(replace(section, anchor=anchor, title=title))
    return learned


def _flat(learned: Mapping[str, Sequence[Section]]) -> list[Section]:
    return [section for sections in learned.values() for section in sections]


def _closing(run: Run, found: Mapping[str, Findings]) -> list[Section]:
    omissions = [
        *(omission for each in found.values() for omission in each.omissions()),
        *(
            Omission(f"The task “{asked.key}”", "It could not run.", asked.obstacle or "")
            for asked in run.tasks
            if asked.key not in found
        ),
    ]
    return [
        *([missing.section(omissions)] if omissions else []),
        cost.section(run),
        server_view.section(run),
        methods.section(methods_of(run, found)),
        emoji_map.section(_favourites(found)),
    ]


def _favourites(found: Mapping[str, Findings]) -> list[str]:
    return [emoji for each in found.values() for emoji in each.favourites()]


def _tiles(run: Run, found: Mapping[str, Findings]) -> list[Tile]:
    privacy = run.privacy
    if not (privacy.publishable and privacy.delta):
        promise = Tile("Privacy", "none", "the noise is known" if privacy.epsilon else "no noise was added")
    else:
        covered = "what is published only" if privacy.trust == "central" else f"{privacy.trust} trust"
        promise = Tile("Privacy for each person", f"ε = {privacy.epsilon:g}", f"δ = {power(privacy.delta)}; {covered}")
    return [tile("Phones", run.phones, whole), *(each for part in found.values() for each in part.tiles()), promise]

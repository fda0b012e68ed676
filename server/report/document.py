"""A run's report: the headline findings, what was learned, what it cost, and what the server saw."""

from fedmoji.server.report import atlas
from fedmoji.server.report.blocks import Tile, tile
from fedmoji.server.report.page import page
from fedmoji.server.report.sections import cost, emoji_map, server_view, suggest, trait
from fedmoji.server.report.wording import counted, percent, power, quoted, ranked, whole
from fedmoji.server.study import Json

_SOURCES = {
    "synthetic": "A simulation of a synthetic population",
    "table": "A simulation on a table of messages",
    "trial": "A trial federation",
    "deployment": "A federated run",
}


def render(result: Json) -> str:
    learned = list(filter(None, [*atlas.sections(result), trait.section(result), suggest.section(result)]))
    price = cost.section(result)
    return page(
        _title(result),
        _lead(result),
        [*learned, price, server_view.section(result), emoji_map.section(result)],
        remark=result["remark"],
        forbidden=not result["privacy"]["publishable"],
        notes=result["notes"],
        tiles=_tiles(result),
        findings=[*(section for section in learned if any(section.blocks)), price],
        footer=f"Run {result['run']}, by fedmoji {result['version']}. The figures are in result.json. "
        + "The CSV tables in stats/ add intervals with sampling error, to generalise beyond these phones. "
        * bool(result.get("stats"))
        + result["remark"],
    )


def _title(result: Json) -> str:
    if not (size := result["phones"]):
        return "Too few phones to learn from"
    roundings = (float(f"{size['value']:.{digits}g}") for digits in range(2, 9))
    phones = whole(next((each for each in roundings if size["low"] <= each <= size["high"]), size["value"]))
    return f"The emoji of about {phones} {'synthetic ' * (result['source'] == 'synthetic')}phones"


def _lead(result: Json) -> str:
    settings = result["settings"]
    columns = " and ".join(quoted(settings[column]) for column in ("label", "group") if settings[column])
    about = [
        f"{_SOURCES[result['source']]} on {counted(result['nodes'], 'node')}",
        columns and f"by {columns}",
        settings["period"] and "from {} to {}".format(*settings["period"]),
    ]
    return (
        f"{', '.join(filter(None, about))}. Ranges are 95% intervals for what these same phones would give without "
        "privacy. What the noise swamps is called unknown, and is never ranked."
    )


def _tiles(result: Json) -> list[Tile]:
    privacy = result["privacy"]
    if not privacy["publishable"]:
        promise = Tile("Privacy", "none", "the noise is known" if privacy["epsilon"] else "no noise was added")
    else:
        covered = "what is published only" if privacy["trust"] == "central" else f"{privacy['trust']} trust"
        promise = Tile(
            "Privacy for each person", f"ε = {privacy['epsilon']:g}", f"δ = {power(privacy['delta'])}; {covered}"
        )
    figures = [tile("Phones", result["phones"], whole)]
    if stats := result.get("stats"):
        if rate := stats["emoji_message_rate"]["all"]:
            figures.append(tile("Messages with an emoji", rate))
        if top := list(ranked(stats["emoji_share"]["all"]))[:3]:
            figures.append(
                Tile(
                    "Among the most used",
                    " ".join(top),
                    ", ".join(percent(stats["emoji_share"]["all"][emoji]["value"]) for emoji in top),
                )
            )
    if (model := result.get("trait")) and result["settings"]["holdout"]:
        if not model["beats_majority"]:
            guess = "not shown to beat guessing"
        else:
            guess = f"guessing gets {percent(model['majority']['value'])}" if model["majority"] else ""
        figures.append(tile("Model's accuracy", model["accuracy"], detail=guess))
    return [*figures, promise]

"""Who was studied: whether they are real, how many, when, and in which classes."""

from collections.abc import Iterable, Mapping

from fedmoji.server.record import About, Run
from fedmoji.server.report.wording import by_label, counted, listed, quoted, shown, whole

_PEOPLE = {
    "synthetic": "Synthetic: a program made up these people and their messages, and no finding is about anyone real.",
    "table": "The users of a table of messages, in a simulation. It is not marked as synthetic, so they count as real.",
    "trial": "Whoever the nodes of a trial federation hosted. The server cannot tell whether they are real.",
    "deployment": "Those who took part in a federation, as real people. The server cannot check who they are.",
}
_NO_PERIOD = "None was declared, so all of each history counts."
_NAMED = 12


def heading(run: Run) -> str:
    return run.study.title if run.study and run.study.title else cohort(run)


def cohort(run: Run) -> str:
    if not (size := run.phones):
        return "Too few phones to learn from"
    roundings = (float(f"{size.value:.{digits}g}") for digits in range(2, 9))
    phones = whole(next((each for each in roundings if size.low <= each <= size.high), size.value))
    by = f", by {quoted(str(label))}" if (label := run.settings.get("label")) else ""
    return f"The emoji of about {phones} {'synthetic ' * (run.source == 'synthetic')}phones{by}"


def declared_period(run: Run) -> str:
    period = run.settings.get("period")
    return "from {} to {}".format(*period) if isinstance(period, list) else ""


def facts(run: Run, measured: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """`measured` are those of the tasks, and the first that has a heading gives it."""
    study, period = run.study or About(), declared_period(run)
    found = {heading: text for each in reversed(list(measured)) for heading, text in each.items()}
    size = f"About {shown(run.phones, whole)} phones" if run.phones else "Too few phones to count"
    about = {
        "Purpose": study.purpose,
        "Contact": study.contact,
        "People": f"{_PEOPLE[run.source]} {size}, on {counted(run.nodes, 'node')}.",
        "Period": f"Messages {period}." if period else f"{_NO_PERIOD} {found.get('Period', '')}".strip(),
    }
    for label, names in ((run.settings.get("label"), run.classes), (run.settings.get("group"), run.groups)):
        if label and names:
            more = [f"{len(names) - _NAMED:,} more"] * (len(names) > _NAMED)
            unmeasured = f"{listed([*map(quoted, names[:_NAMED]), *more])}. The run gives no sizes for them."
            about[by_label(str(label))] = found.get(by_label(str(label)), unmeasured)
    about |= {heading: text for heading, text in found.items() if heading not in about}
    about["Study file"] = f"SHA-256 {study.sha256}" if study.sha256 else ""
    return {heading: text for heading, text in about.items() if text}

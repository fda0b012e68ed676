"""What the server saw, and what it did not."""

from fedmoji.common.privacy.accounting import HOLLOW_EPSILON
from fedmoji.server.record import Guarantee, Run
from fedmoji.server.report.blocks import Block, beside, bullets, figure, folded, table
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import counted, listed, quoted, significant

_SIMULATED = (
    "This was a simulation: one machine (or one cluster) held all the data and played every part, phones, nodes and "
    "server. The lists below are of the server's part alone, which got what a real server would."
)
_TRIAL = (
    "This was a trial: one operator made every node's keys, and so could have taken the masks off and seen each "
    "node's exact vector."
)
_CAVEATS = {"synthetic": _SIMULATED, "table": _SIMULATED, "trial": _TRIAL, "deployment": ""}


def section(result: Run) -> Section:
    privacy, saw = result.privacy, result.server_saw
    noisy = privacy.trust in ("distributed", "local")
    hidden = noisy and not privacy.seeded and (privacy.epsilon or 0) <= HOLLOW_EPSILON
    sums = counted(saw.sums, "noisy sum" if noisy else "exact sum")
    lead = f"The server learned {sums} over {counted(result.nodes, 'node')}, and received no message's text."
    if noisy and privacy.seeded:
        lead += " It knew the seed, so the noise hid nothing from it."

    seen = [
        f"{sums.capitalize()}, of {counted(saw.values, 'number')} in all."
        + ("" if hidden else " Without enough secret noise, a sum can give one person away."),
        f"{saw.replies:,} replies, {significant(saw.received / 1e6)} MB together: {_replies(privacy)}.",
        "Which nodes answered, and when."
        + f" The fewest in any sum were {saw.fewest_nodes:,} of {result.nodes:,}." * (saw.sums > 0),
    ]
    if result.searched:
        seen.append(
            f"The classes of {listed(map(quoted, result.searched))}, as far as the simulation found them in its table."
        )
    kept = "a phone keeps only emoji, times and counts."
    kept += (
        " One that shares words also keeps counts over a public list, and an encoder's vectors." * result.reads_words
    )
    unseen = [f"The text of any message: {kept}", "The ids of the users."]
    if hidden:
        size = "beyond the declared size" if result.settings.get("expected_phones") else "even that of the phones"
        unseen += [
            "Any one person's emoji, label, group or model update, but under noise.",
            f"Any exact count, {size}.",
        ]
    if hidden and privacy.trust == "distributed" and result.nodes > 1 and not result.trial:
        unseen.append("Any one node's vector: under its masks it looks like random numbers.")

    lists = beside(figure("It saw", bullets(seen)), figure("It was not sent", bullets(unseen)))
    return Section("server", "What the server saw", lead, [_CAVEATS[result.source], lists, _settings(result)])


def _replies(privacy: Guarantee) -> str:
    if privacy.helpers is None:
        return "masked vectors, and what takes the masks off a total"
    if privacy.helpers:
        return "masked vectors, a noisy test of each one's size, and the helpers' noisy shares that open a total"
    return f"each node's own {'noisy' if privacy.trust == 'local' else 'exact'} sum"


def _settings(result: Run) -> Block:
    rows = [
        (
            name.replace("_", " "),
            (":" if name == "period" else ", ").join(map(str, value)) if isinstance(value, list) else str(value),
        )
        for name, value in result.settings.items()
        if value is not None
    ]
    return folded("The run's settings", table(("Option", "Value"), rows, prose=True))

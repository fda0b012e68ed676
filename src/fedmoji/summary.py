"""The few lines that a finished run prints."""

from pathlib import Path
from typing import Any

from fedmoji.terminal import printable

Json = dict[str, Any]


def summary(result: Json, out: Path) -> str:
    rows = [
        ("Privacy", _privacy(result["privacy"])),
        ("Phones", f"{_shown(result['phones'], ',.0f')} on {result['nodes']} nodes"),
    ]
    if trait := result.get("trait"):
        rows += [
            ("Model", f"tells {' / '.join(trait['classes'])} from emoji alone"),
            ("  accuracy", f"{_shown(trait['accuracy'])}; majority guess {_shown(trait['majority'])}"),
            ("  AUC", _shown(trait["auc"], ".3f")),
        ]
    stats = result.get("stats") or {}
    for position, (name, rate) in enumerate((stats.get("emoji_message_rate") or {}).items()):
        rows.append(("Emoji rate" if position == 0 else "", f"{name}: {_shown(rate)}{' of messages' if rate else ''}"))
    if stats.get("emoji_share"):
        known = {emoji: share["value"] for emoji, share in stats["emoji_share"]["all"].items() if share}
        top = sorted(known, key=lambda emoji: -known[emoji])[:5]
        rows.append(
            (
                "Top emoji",
                "  ".join(f"{emoji} {known[emoji]:.1%}" for emoji in top) or "none clears the noise",
            )
        )
    if suggest := result.get("suggest"):
        rows.append(("Suggestions", f"top 1 {_shown(suggest['top_1'])}; top 5 {_shown(suggest['top_5'])}"))
    rows += [("Note", note) for note in result["notes"]]
    rows.append(("Report", str(out / "report.html")))
    lines = [result["remark"]] if result["remark"] else []
    return "\n".join(lines + [printable(f"{name:<12} {text}") for name, text in rows])


def _privacy(privacy: Json) -> str:
    if privacy["epsilon"] is None:
        return "none"
    return f"ε = {privacy['epsilon']:g}, δ = {privacy['delta']:g} for each person; trust {privacy['trust']}"


def _shown(estimate: Json | None, form: str = ".1%") -> str:
    if estimate is None:
        return "unknown"
    value, low, high = (format(estimate[key], form) for key in ("value", "low", "high"))
    return value if low == high else f"{value} ({low} to {high})"

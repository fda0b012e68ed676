"""A result.json of an earlier format, in the present one."""

from pathlib import Path
from typing import Any

_STATISTICS = """
    class_given_use class_share co_use communities differences drift emoji_message_rate emoji_per_message emoji_share
    emoji_users frequent_users hour information patterns rate_cdf rate_over_time seasonal sentiment share_over_time
    top_over_time trend weekday
"""
# Format 1 had three tasks, and did not list their files.
_FILES = {"stats": [], "trait": ["trait.safetensors"], "suggest": ["suggest.safetensors"]}


def from_format_1(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Its findings also left the label, the group and the share held out to the run's settings."""
    if stored.get("exact"):
        return stored | {"tasks": []}
    settings, tasks = stored["settings"], []
    about = {name: settings[name] for name in ("label", "group", "holdout")} | {"classes": stored["classes"]}
    chosen = settings["tasks"] or ["stats", *["trait"] * bool(settings["label"])]
    for kind, files in _FILES.items():
        if kind not in chosen:
            continue
        asked = {"key": kind, "kind": kind, "options": {name: {"name": settings[name]} for name in ("label", "group")}}
        if stored[kind] is None:
            tasks.append(asked | {"obstacle": "Two classes were not found."})
        else:
            stored[kind] = about | stored[kind]
            tasks.append(asked | {"files": files or _of_the_atlas(stored[kind], folder)})
    named = ((settings["label"], settings["classes"]), (settings["group"], settings["groups"]))
    return stored | {"format": 2, "tasks": tasks, "searched": [name for name, names in named if name and not names]}


def _of_the_atlas(stats: dict[str, Any], folder: Path) -> list[str]:
    tables = (f"stats/{name}.csv" for name in _STATISTICS.split())
    vectors = (f"vectors-{season}.safetensors".replace("-all", "") for season in stats.get("vectors", ()))
    return [*(name for name in tables if (folder / name).exists()), *vectors]

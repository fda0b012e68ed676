"""What `Meaning` can be asked, and `Words` too."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.options import Checked, Option
from fedmoji.server.questions.times import listed_periods


def _two(periods: tuple[str, ...]) -> tuple[str, ...] | None:
    if len(periods) not in (0, 2):
        raise ValueError(
            f"give two periods to compare, such as 2023,2024 or 2024-01:2024-03,2024-10, not {len(periods)}"
        )
    return periods or None


def _few(given: Any) -> Any:
    if given is None:
        return None
    from fedmoji.common.queries.words import MAX_SUBJECTS  # these two load the table of emoji
    from fedmoji.server.questions.sets import listed_emoji, members

    if len(members(given := listed_emoji(given))) > MAX_SUBJECTS // 2:
        raise ValueError(f"give up to {MAX_SUBJECTS // 2} emoji")
    return given


@dataclass(frozen=True)
class ComparingOptions(Checked):
    _: KW_ONLY
    periods: Annotated[
        Sequence[str] | None,
        AfterValidator(_two),
        BeforeValidator(listed_periods),
        Option("A,B", "The two periods between which meaning may have changed.", "the two halves"),
    ] = None
    emoji: Annotated[
        Sequence[str] | None,
        BeforeValidator(_few),
        Option("A,B", "The emoji whose meaning is asked about.", "the commonest"),
    ] = None

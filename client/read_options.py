"""What a file cannot say about itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, runtime_checkable
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import SkipValidation

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.options import ANY_CASE, Checked, Option
from fedmoji.common.progress import Progress

if TYPE_CHECKING:
    from fedmoji.client.history import Histories
    from fedmoji.client.messages import Messages
    from fedmoji.common.arrays import Integers

DATE_ORDERS = ("dmy", "mdy", "ymd")


@runtime_checkable
class Listener(Protocol):
    """The one way to the words of messages, which `client.words` supplies."""

    def draft(self) -> Any:
        """For one file. Its `extend` is given the text of each message."""

    def arrange(self, drafts: Sequence[Any], order: "Integers") -> None: ...

    def phrases(self, messages: "Messages", histories: "Histories", zone: tzinfo) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Checked):
    me: Annotated[str | None, Option("NAME", "Read only this person's messages. Several names: 'Ana|Ana Silva'.")] = (
        None
    )
    date_order: Annotated[str | None, Option("dmy|mdy|ymd", "How to read 03/04/2024, if the file leaves it open.")] = (
        None
    )
    timezone: Annotated[
        str, Option("TZ", "The writers' zone, such as Europe/Berlin. Times without one are in it.", "UTC")
    ] = "UTC"
    user_column: Annotated[str, Option("NAME", "The column of a table with the user ids.", "user")] = "user"
    time_column: Annotated[str, Option("NAME", "The column of a table with the times.", "time")] = "time"
    text_column: Annotated[str, Option("NAME", "The column of a table with the text.", "text")] = "text"
    date_column: Annotated[
        str, Option("NAME", "The column of a table with the dates, where the times have none.", "date")
    ] = "date"
    epoch: Annotated[
        Literal["unix", "apple"] | None,
        Option("unix|apple", "Whether a table's numbers count from 1970 or from 2001, if they leave it open."),
        ANY_CASE,
    ] = None
    skip_bad_rows: Annotated[bool, Option("", "Skip and count the rows of a table that cannot be read.")] = False
    progress: bool | Progress = True  # whether to show it where reading takes long, or a function that is told it
    listener: SkipValidation[Listener | None] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.date_order is not None and self.date_order not in DATE_ORDERS:
            raise UserError(f"`date_order={self.date_order}`: not an order; give dmy, mdy or ymd")
        if self.me is not None and not self.me.strip():
            raise UserError("`me=`: the name is empty; give your name as the chat shows it")
        if len(set(self.message_columns) - {""}) < 3:
            raise UserError("`user_column=`, `time_column=` and `text_column=`: give three different columns")

    @property
    def message_columns(self) -> tuple[str, str, str]:
        """The folded names of the user, time and text columns."""
        return fold(self.user_column), fold(self.time_column), fold(self.text_column)

    @property
    def zone(self) -> tzinfo:
        if self.timezone.upper() == "UTC":
            return UTC
        try:
            return ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise UserError(
                f"`timezone={self.timezone}`: no such time zone; give an IANA name, such as Europe/Berlin"
            ) from None

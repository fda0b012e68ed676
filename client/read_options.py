"""What a file cannot say about itself."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold

DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class ReadOptions:
    """Plain strings, so that they can travel in a Flower run config."""

    me: str | None = None
    date_order: str | None = None
    timezone: str = "UTC"
    user_column: str = "user"
    time_column: str = "time"
    text_column: str = "text"

    def __post_init__(self) -> None:
        if self.date_order is not None and self.date_order not in DATE_ORDERS:
            raise UserError(f"--date-order {self.date_order}: not an order; give dmy, mdy or ymd")
        if self.me is not None and not self.me.strip():
            raise UserError("--me: the name is empty; give your name as the chat shows it")
        if len(set(self.message_columns) - {""}) < 3:
            raise UserError("--user-column, --time-column and --text-column: give three different columns")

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
                f"--timezone {self.timezone}: no such time zone; give an IANA name, such as Europe/Berlin"
            ) from None

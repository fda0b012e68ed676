"""The ways in which a run can fail part of the way."""

from fedmoji.common.errors import UserError


class TooFewNodes(UserError):
    """The run cannot go on now. The release that is under way stays open."""


class Lost(Exception):
    """This release has no sum, for the reason given."""


class NoReport(UserError):
    """The figures and the models are saved, and the report is not."""

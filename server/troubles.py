"""The two ways in which a release can fail."""

from fedmoji.common.errors import UserError


class TooFewNodes(UserError):
    """The run cannot go on now. The release that is under way stays open."""


class Lost(Exception):
    """This release has no sum, for the reason given."""

"""The query for the cohort's size."""

from fedmoji.common.queries.base import Query


class Size(Query):
    """One for a phone with any data. A phone with none is the neighbour that it must pass for."""

    @property
    def dimension(self) -> int:
        return 1

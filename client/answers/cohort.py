"""The answer to the query for the cohort's size."""

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Rows
from fedmoji.common.queries.cohort import Size


@answers(Size)
def size(query: Size, batch: Batch) -> Rows:
    has_data = batch.histories.messages > 0
    for label in batch.labels.values():
        has_data |= label.codes != NOT_GIVEN
    return Rows(has_data[:, None])

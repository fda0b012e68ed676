"""The answer to the query for the cohort's size."""

import numpy as np

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Rows
from fedmoji.common.names import fold
from fedmoji.common.queries.cohort import Size


@answers(Size)
def size(query: Size, batch: Batch) -> Rows:
    given = {name: label.codes != NOT_GIVEN for name, label in batch.labels.items()}
    cells = [np.any([batch.histories.messages > 0, *given.values()], axis=0)]
    for each in query.labels:
        own = batch.among(each.label, each.classes)
        other = own > 0 if each.classes else given.get(fold(each.label), own > 0)
        cells += [query.label_weight * (own == 0), query.label_weight * other]
    return Rows(np.column_stack(cells))

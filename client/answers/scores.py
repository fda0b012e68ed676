"""The answer to the query for each emoji's score."""

import numpy as np
from scipy import sparse

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.features import emoji_scores
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Joined, Rows, Vectors, in_rows
from fedmoji.common.queries.scores import EmojiScores, TrainerScores


@answers(EmojiScores)
@answers(TrainerScores)
def scores(query: EmojiScores, batch: Batch) -> Vectors:
    read = (batch.histories.emoji_messages >= query.min_emoji_messages).astype(float)
    own = emoji_scores(batch.histories)
    own.data *= read.repeat(np.diff(own.indptr))
    values = sparse.hstack([own, sparse.csr_array(query.COUNT_WEIGHT * read[:, None])], format="csr")
    label, rows = batch.among(query.label, query.classes), len(query.classes) + 1
    placed = in_rows(values, np.where(label == NOT_GIVEN, rows - 1, label), rows)
    return Joined([placed, Rows(query.square_weight * own.power(2))]) if query.square_weight else placed

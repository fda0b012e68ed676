"""The phones' answers, against values worked out by hand and against plain PyTorch."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from fedmoji.client.answers.registry import answer, answers
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.phrases.examples import examples_of
from fedmoji.client.phrases.layer import Layer, own_emoji
from fedmoji.client.vectors import Rows
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import Bundle, Part, TrainersBundle
from fedmoji.common.queries.words import Company, WordScores, WordsUpdate
from fedmoji.common.vocabulary import INDEX
from fedmoji.common.word_list import word_list
from fedmoji.simulations import synthetic
from tests.people import JANUARY_2025, Person, answered, batch_of, phones_of, with_invented_words
from tests.queries.words import EXAMPLES, emoji_of, listed, random_words_model


@pytest.fixture(scope="module")
def invented():
    return with_invented_words(synthetic.generate(np.arange(8)))


class Nosy(Query):
    @property
    def dimension(self):
        return 1


@answers(Nosy)
def nosy(query, batch):
    return Rows(np.full((len(batch), 1), batch.phrases is not None))


def test_no_other_query_is_given_the_words_even_beside_one_that_is(invented):
    both = Bundle(parts=(Part.of(Nosy(), 0.6), Part.of(WordScores(), 0.8)))
    assert not rounded_sum(Nosy(), [batch_of(invented)]).any()
    assert [bool(part.any()) for part in np.split(rounded_sum(both, [batch_of(invented)]), [1])] == [False, True]


@pytest.mark.parametrize(
    "query", [q for q in EXAMPLES if q.reads_words and not isinstance(q, Bundle)], ids=lambda q: ""
)
def test_a_phone_that_shares_no_words_gives_zeros(query, invented, caplog):
    evaluates = query.audience is Audience.EVALUATORS
    assert rounded_sum(query, [batch_of(invented, evaluates)]).any()
    assert not rounded_sum(query, [batch_of(replace(invented, phrases=None), evaluates)]).any()
    assert not caplog.records


def test_company_by_hand():
    typed = ("pizza 😂😂❤️", "😂 moon", "moon ⚽")
    phones = phones_of([Person("a", tuple((JANUARY_2025 + at, text) for at, text in enumerate(typed)))], words=True)
    query = Company(emoji=emoji_of("😂", "❤️"), companions=emoji_of("😂", "❤️"), words=listed("pizza", "moon"))
    moon, pizza = (word_list().weights[word_list().index[word]] for word in ("moon", "pizza"))
    rows = {
        "😂": {"own": 0.4 * 2, "😂": 0, "❤️": 1, "moon": moon, "pizza": pizza},
        "❤️": {"own": 0.4, "😂": 1, "❤️": 0, "moon": 0, "pizza": pizza},
    }
    order = sorted(rows, key=INDEX.get)
    columns = ["own", *order, *sorted(["moon", "pizza"], key=word_list().index.get)]
    expected = np.array(
        [[rows[emoji][column] / (2**0.5 if emoji == "😂" else 1) for column in columns] for emoji in order]
    )
    np.testing.assert_allclose(
        answered(query, batch_of(phones)).dense()[0], expected.ravel() / np.linalg.norm(expected)
    )


def plain_change(query, examples, layer):
    """Gradient descent on the weights themselves, with the probabilities of all emoji written out."""
    read, chances, common = examples.read, examples.chances, query.model.common
    inputs, named = torch.tensor(np.hstack([read.dense, read.words.toarray()])), torch.tensor(read.named.toarray())
    keyboard = np.zeros(named.shape)
    np.add.at(keyboard, (np.arange(len(keyboard))[:, None], own_emoji(chances)), chances.values)
    start = torch.tensor(query.model.layer)
    weights, rows = start.clone().requires_grad_(), np.arange(len(keyboard))
    for step in range(query.local_steps):
        factors = (inputs @ weights).exp()
        scores = (
            torch.tensor(keyboard) * factors[:, np.minimum(np.arange(named.shape[1]), common)] + named * factors[:, -1:]
        )
        chance = scores / scores.sum(1, keepdim=True)
        if not step:
            np.testing.assert_allclose(layer.probabilities(read, chances), chance.detach(), atol=1e-5)
        typed = scores[rows, examples.typed] + 1e-12 * factors[rows, np.minimum(examples.typed, common)]
        loss = -(typed / scores.sum(1)).log().sum() / len(rows) ** 0.5
        weights = weights - query.learning_rate * torch.autograd.grad(loss, weights)[0]
    return (weights - start).detach().numpy().ravel()


@pytest.mark.parametrize("steps", [1, 3])
def test_an_update_is_that_of_plain_gradient_descent(invented, steps):
    query = WordsUpdate(model=random_words_model(), local_steps=steps, learning_rate=0.3)
    layer, checked = Layer(query.model), 0
    for phones, vectors in answer(query, batch_of(invented).asked_of(query.audience)):
        for phone, weights in zip(phones, np.eye(len(phones)), strict=True):
            (examples,) = examples_of(layer, batch_of(invented.take(np.array([phone]))))
            np.testing.assert_allclose(vectors.weighted_sum(weights), plain_change(query, examples, layer), atol=1e-5)
            checked += 1
    assert checked > 4


def test_a_plan_that_names_no_encoder_or_another_trains_on_nothing(invented):
    update = next(query for query in EXAMPLES if isinstance(query, WordsUpdate))
    sums = [rounded_sum(update, [batch_of(invented.sharing(words))]) for words in ("english", "multilingual", "counts")]
    assert [bool(each.any()) for each in sums] == [True, False, False]
    with pytest.raises(ValueError, match="travels alone"):
        TrainersBundle(parts=(Part.of(update, 1),))

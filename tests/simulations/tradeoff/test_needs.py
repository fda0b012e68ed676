import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.common.plan import Trust
from fedmoji.simulations.tradeoff.metrics import ACCURACY
from fedmoji.simulations.tradeoff.needs import ladder, needs
from tests.simulations.tradeoff.test_advice import EPSILONS, results

SCORES = st.sampled_from([0.5, 0.6, 0.7, 0.8])


@given(st.lists(SCORES, min_size=5, max_size=5), SCORES)
def test_python_and_the_page_agree_with_trying_every_epsilon(accuracies, target):
    expected = min((each for at, each in enumerate(EPSILONS) if min(accuracies[at:]) >= target), default=None)
    (need,) = needs(results(accuracies), target, None, None)
    page = ladder(results(accuracies), ACCURACY, Trust.DISTRIBUTED)
    reaching = [step.words for step in page.steps["1,000 phones"] if step.holds >= target - 1e-9]
    assert need.epsilon == expected
    assert need.words == [*reaching, page.short["1,000 phones"]][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((70, None, None), "such as 0.7"),
        ((0.7, "top_5", None), "has accuracy"),
        ((0.7, None, "none"), "has distributed"),
    ],
)
def test_a_question_that_the_sweep_cannot_answer_is_refused(arguments, cause):
    with pytest.raises(fm.UserError, match=cause):
        needs(results([0.7] * 5), *arguments)

import math

from fedmoji.common.plan import Trust
from fedmoji.simulations.tradeoff.curves import against_epsilon
from fedmoji.simulations.tradeoff.sweep import FEDERATED, Point, Trial
from tests.simulations.tradeoff.results import results_of


def drawn(*publishing):
    measured = {Trial(Point(FEDERATED, *each, 1000), 0): {"stats": {"class_rate_error": 0.1}} for each in publishing}
    return against_epsilon(results_of(measured), "class_rate_error", 1000)


def test_a_trust_that_published_nothing_keeps_its_place():
    curves = drawn((Trust.CENTRAL, 4))
    assert list(curves) == ["distributed", "central", "local"]
    assert [(name, at) for name, curve in curves.items() for at in curve if curve[at]] == [("central", 4)]


def test_a_figure_that_only_the_run_without_privacy_has_is_not_drawn():
    assert drawn((Trust.NONE, math.inf)) == {}

from dataclasses import replace

import fedmoji as fm
from fedmoji.client.batch import batches_for
from fedmoji.common.progress import silent
from fedmoji.simulations import synthetic
from fedmoji.simulations.engine import serve
from fedmoji.simulations.exact import ExactSums
from fedmoji.simulations.simulation import Simulation


def test_statistics_score_the_same_without_the_analyses_that_no_score_reads():
    atlas, phones = fm.Atlas(fm.Label(synthetic.LABEL, synthetic.CLASSES)), fm.Phones.synthetic(1000)
    simulation = Simulation(phones, [atlas], seed=1, epsilon=8)

    def scores(scored_only):
        job = replace(simulation.job(silent, None), scored_only=scored_only)
        outcome = serve(job, simulation.cast, phones.hosted(simulation.nodes))
        sums = ExactSums(batches_for(outcome.plan, phones.parts(), simulation.cast.split, {}))
        return atlas.score(outcome.study, sums, outcome.result[atlas])

    whole = scores(False)
    assert {"class_rate_error", "emoji_share_error"} <= whole.keys()
    assert scores(True) == whole

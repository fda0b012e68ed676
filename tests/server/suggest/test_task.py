import json
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import fedmoji as fm
from benchmarks.atlas_trials import run_alone
from fedmoji.client.batch import Batch
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.privacy import grid
from fedmoji.common.privacy.accounting import Audience, noise_multiplier
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.common.vocabulary import INDEX
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.suggest.tables import FALLBACK
from fedmoji.server.sums import NoisySum
from fedmoji.simulations import synthetic
from tests.people import batch_of


@dataclass
class NumpySums:
    """Clips as a node does, and adds NumPy's noise."""

    batch: Batch
    lost: str | None = None
    spent: dict = field(default_factory=lambda: defaultdict(list))

    def sigma(self, rho):
        return noise_multiplier(rho)

    def ask(self, name, query, rho):
        self.spent[query.audience].append(rho)
        if self.lost in (name, "all"):
            return None
        sigma = self.sigma(rho) * query.clip_norm
        total = grid.from_grid(rounded_sum(query, [self.batch]), query.clip_norm)
        random = np.random.default_rng(sum(map(len, self.spent.values())))
        return NoisySum(total + random.normal(0, sigma, query.dimension), sigma)


def cohort(count):
    """Without the few heavy writers, who would take most of the time."""
    phones = synthetic.generate(np.arange(count))
    phones = phones.take(np.flatnonzero(Typed.of(phones.histories).lengths < 300))
    return batch_of(phones, np.arange(len(phones)) % 5 == 0)


def run(batch, rho, lost=None, holdout=0.2, **options):
    sums = NumpySums(batch, lost)
    task = fm.Keyboard(fm.Label("gender", synthetic.CLASSES), group=fm.Label("language", synthetic.GROUPS), **options)
    return run_alone(
        task, Study(sums, Settings(holdout=holdout), len(batch), seed=7, remark="Synthetic."), rho
    ), sums.spent


def hits(model, batch):
    """Of the evaluators: what they typed, and whether it stood in each place of the row."""
    batch, keyboard = batch.take(np.flatnonzero(batch.evaluates)), Keyboard(model)
    shown = keyboard.replay(
        batch.histories, batch.among("gender", synthetic.CLASSES), batch.among("language", synthetic.GROUPS)
    )
    typed = Typed.of(batch.histories)
    return typed, np.array([INDEX[emoji] for emoji in keyboard.emoji])[shown] == typed.emoji[:, None]


@pytest.fixture(scope="module")
def small():
    return cohort(20)


@pytest.fixture(scope="module")
def large():
    return cohort(1500)


@pytest.fixture(scope="module")
def learned(large):
    """With about the noise, against the signal, of 20,000 phones at ε = 4."""
    return run(large, 60, rounds=6)[0]


def test_the_private_scores_hold_those_of_a_replay_and_beat_the_recently_used_row(large, learned):
    typed, hit = hits(learned.stored, large)
    weights = np.repeat(1 / np.maximum(typed.lengths, 1), typed.lengths)
    for name, top in (("top_1", 1), ("top_5", 5)):
        ours, exact = getattr(learned, name), np.average(hit[:, :top].any(axis=1), weights=weights)
        assert abs(ours.value - exact) < ours.high - ours.low < 0.02
        assert ours.low > getattr(learned.recent, name).high + 0.02
    assert learned.parts.keys() == {"first_of_message", "first_20"}
    assert learned.first_row.all[0] == "😂"
    assert (learned.notes, learned.stored.remark) == ((), "Synthetic.")


def test_training_improves_on_the_untrained_network(large, learned):
    model = learned.stored
    untrained = SuggestModel(tables=model.tables, weights=bytes(len(model.weights)))
    assert hits(model, large)[1][:, 0].mean() > hits(untrained, large)[1][:, 0].mean() + 0.01


def test_the_date_helps_on_seasonal_emoji(large, learned):
    dateless = run(large, 60, rounds=6, date="none", holdout=0)[0]
    (typed, with_date), (_, without) = (hits(findings.stored, large) for findings in (learned, dateless))
    seasonal = np.isin(typed.emoji, [INDEX[emoji] for emoji in synthetic.SEASONAL])
    assert with_date[seasonal].sum() > 1.02 * without[seasonal].sum()


def test_each_role_pays_exactly_what_was_given(small):
    findings, spent = run(small, 0.3, rounds=3, local_steps=2, date="late")
    (shared,) = spent[Audience.EVERYONE]
    assert [shared + sum(spent[role]) for role in (Audience.TRAINERS, Audience.EVALUATORS)] == pytest.approx([0.3, 0.3])
    assert len(spent[Audience.TRAINERS]) == 1 + 3
    assert dict(findings.model).items() >= {"rounds": 3, "local_steps": 2, "date": "late"}.items()


def test_the_same_sums_and_seed_give_the_same_findings(small):
    first, second = (run(replace(small), 5, rounds=2)[0] for _ in range(2))
    assert (first.model_dump(), first.stored) == (second.model_dump(), second.stored)


@pytest.mark.parametrize(
    "lost", ["the emoji in use", "suggestion tables", "suggestion training", "suggestion hits", "all"]
)
def test_a_lost_release_still_leaves_a_keyboard(small, lost):
    findings, _ = run(small, 100, lost, rounds=2)
    json.dumps(findings.model_dump(), allow_nan=False)
    assert (findings.top_5 is None) == (lost in ("suggestion hits", "all"))
    assert hits(findings.stored, small)[1].any(axis=1).mean() > 0.3


@pytest.mark.parametrize("rho", [1e-6, 0.01])
def test_a_cohort_lost_in_the_noise_is_told_so_and_gets_the_public_list(small, rho):
    findings, _ = run(small, rho, rounds=2)
    assert findings.top_1 is findings.recent.top_5 is None
    assert ["too small" in findings.notes[0], "Too few" in findings.notes[1]] == [True, True]
    assert findings.first_row.all == list(FALLBACK)
    assert np.abs(np.concatenate(findings.stored.layers[1:])).max() < 0.2


def test_with_nobody_held_out_nothing_is_asked_of_evaluators(small):
    findings, spent = run(small, 1, rounds=1, holdout=0)
    assert Audience.EVALUATORS not in spent
    assert "No phones were held out" in findings.notes[-1]

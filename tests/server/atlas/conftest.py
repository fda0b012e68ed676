import pytest

from benchmarks.atlas_trials import TrialSums, batches_of
from fedmoji.simulations import synthetic


@pytest.fixture(scope="package")
def sums():
    return TrialSums(batches_of(synthetic.batches(600), synthetic.LABEL, synthetic.GROUP))

import pytest

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, batches_of
from fedmoji.simulations import synthetic

GENDER, LANGUAGE = fm.Label(synthetic.LABEL, synthetic.CLASSES), fm.Label(synthetic.GROUP, synthetic.GROUPS)


@pytest.fixture(scope="package")
def sums():
    return TrialSums(batches_of(synthetic.batches(600)))

"""Federated averaging with central DP in pfl: `python -m benchmarks.rivals.with_pfl WORKLOAD RESULT STEPS...`.

One process, since more would share the work but add to the CPU time. The data are tensors in memory, the optimizer
steps all layers in one call, and no timed round evaluates or prints.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import torch
from pfl.aggregate.simulate import SimulatedBackend
from pfl.algorithm import FederatedAveraging, NNAlgorithmParams
from pfl.callback.base import TrainingProcessCallback
from pfl.data import FederatedDataset
from pfl.data.dataset import Dataset
from pfl.data.sampling import get_user_sampler
from pfl.hyperparam import NNTrainHyperParams
from pfl.metrics import Metrics
from pfl.model.pytorch import PyTorchModel
from pfl.privacy import CentrallyAppliedPrivacyMechanism, GaussianMechanism

from benchmarks.rivals.network import Network
from benchmarks.rivals.workload import CHECKED, ROUNDS, Workload

STEPS_A_ROUND = 1000  # of all phones together: enough that the server's work is lost in theirs


class Clock(TrainingProcessCallback):
    def __init__(self) -> None:
        self.readings: list[float] = []

    def after_central_iteration(self, *_: object, **__: object) -> tuple[bool, Metrics]:
        self.readings.append(time.process_time())
        return False, Metrics()


def train(workload: Workload, steps: int, cohort: int, rounds: int, noise: float) -> tuple[Network, list[float]]:
    """The trained network, and the CPU time at the end of each round."""
    examples = zip(torch.tensor(workload.inputs).split(1), torch.tensor(workload.labels).split(1), strict=True)
    phones = [Dataset(example) for example in examples]
    data = FederatedDataset(phones.__getitem__, get_user_sampler("minimize_reuse", range(len(phones))))
    privacy = CentrallyAppliedPrivacyMechanism(GaussianMechanism(workload.clip_norm, noise))
    network, clock = Network(workload), Clock()
    FederatedAveraging().run(
        NNAlgorithmParams(rounds, evaluation_frequency=rounds, train_cohort_size=cohort, val_cohort_size=None),
        SimulatedBackend(data, None, [privacy]),
        PyTorchModel(network, partial(torch.optim.SGD, foreach=True), torch.optim.SGD(network.parameters(), lr=1)),
        NNTrainHyperParams(local_num_epochs=steps, local_learning_rate=1 / steps, local_batch_size=None),
        callbacks=[clock],
        send_metrics_to_platform=False,
    )
    return network, clock.readings


def measure(workload: Workload, steps: int) -> dict[str, object]:
    checked, _ = train(workload, steps, CHECKED, 1, noise=0)
    cohort = STEPS_A_ROUND // steps
    # pfl always evaluates in its first round, so the clock starts after that one.
    _, clock = train(workload, steps, cohort, 1 + ROUNDS, workload.noise_multiplier)
    return {"phones": cohort, "clock": clock, "change": workload.change_to(checked.arrays())}


if __name__ == "__main__":
    source, result, *local_steps = sys.argv[1:]
    job = Workload.load(Path(source))
    Path(result).write_text(json.dumps([measure(job, int(steps)) for steps in local_steps]))

"""Clipping and noise with jax-privacy: `python -m benchmarks.rivals.with_jax_privacy WORKLOAD RESULT STEPS...`.

A whole round is one compiled call, and compiling is not timed. Its settings are tuned one at a time, in two passes, and
the fastest is timed again.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import optax
from jax import numpy as jnp
from jax_privacy import clipping, noise_addition

from benchmarks.rivals.workload import CHECKED, ROUNDS, Workload

Weights = list[jax.Array]
COHORT = 3840  # which every microbatch size divides
_TRIAL_COHORT, _TRIAL_ROUNDS = 1280, 3


class Setting(NamedTuple):
    microbatch_size: int | None = 4
    nan_safe: bool = False
    by_output: bool = False  # the matrices have a row for each output


CHOICES = {"by_output": (False, True), "microbatch_size": (1, 2, 4, 10, 20, 64, 256, None), "nan_safe": (False, True)}


def round_of(workload: Workload, setting: Setting, steps: int, noise: float) -> tuple[Callable, object]:
    """The compiled round, and its first state."""

    def loss(weights: Weights, row: jax.Array, label: jax.Array) -> jax.Array:
        first, *rest = (each.T for each in weights) if setting.by_output else weights
        logits = jnp.tanh(row @ first + rest[0]) @ rest[1] + rest[2] if rest else row @ first
        return optax.softmax_cross_entropy_with_integer_labels(logits, label)

    def descent(weights: Weights, row: jax.Array, label: jax.Array) -> Weights:
        def step(_: int, now: Weights) -> Weights:
            return jax.tree.map(lambda each, slope: each - slope / steps, now, jax.grad(loss)(now, row, label))

        return jax.tree.map(jnp.subtract, weights, jax.lax.fori_loop(0, steps, step, weights))

    clipped = (clipping.clipped_grad if steps == 1 else clipping.clipped_fun)(
        loss if steps == 1 else descent,
        l2_clip_norm=workload.clip_norm,
        batch_argnums=(1, 2),
        keep_batch_dim=False,
        microbatch_size=setting.microbatch_size,
        nan_safe=setting.nan_safe,
    )
    privatizer = noise_addition.gaussian_privatizer(stddev=noise * workload.clip_norm, prng_key=jax.random.key(0))

    @jax.jit
    def one_round(state: tuple, rows: jax.Array, labels: jax.Array) -> tuple:
        weights, noise_state = state
        total, noise_state = privatizer.update(clipped(weights, rows, labels), noise_state)
        return jax.tree.map(lambda each, by: each - by / len(labels), weights, total), noise_state

    start = [jnp.array(each.T if setting.by_output else each) for each in workload.weights]
    return one_round, (start, privatizer.init(start))


def train(
    workload: Workload, setting: Setting, steps: int, cohort: int, rounds: int, noise: float
) -> tuple[list, list]:
    """The trained weights, and the CPU time at the end of each round."""
    (one_round, state), clock = round_of(workload, setting, steps, noise), []
    rows, labels = (
        jnp.array(np.resize(each, (cohort, *each.shape[1:]))) for each in (workload.inputs, workload.labels)
    )
    for _ in range(rounds):
        state = jax.block_until_ready(one_round(state, rows, labels))
        clock.append(time.process_time())
    return [np.asarray(each.T if setting.by_output else each) for each in state[0]], clock


def measure(workload: Workload, steps: int) -> dict[str, object]:
    @cache
    def seconds(setting: Setting) -> float:
        return np.diff(
            train(workload, setting, steps, _TRIAL_COHORT, _TRIAL_ROUNDS, workload.noise_multiplier)[1]
        ).min()

    best = Setting()
    for name, values in 2 * list(CHOICES.items()):
        best = min([best._replace(**{name: value}) for value in values], key=seconds)
    # The same few phones again and again have the same mean change.
    few = Workload(**vars(workload) | {"inputs": workload.inputs[:CHECKED], "labels": workload.labels[:CHECKED]})
    checked, _ = train(few, best, steps, _TRIAL_COHORT, 1, noise=0)
    _, clock = train(workload, best, steps, COHORT, 1 + ROUNDS, workload.noise_multiplier)
    return {"phones": COHORT, "clock": clock, "change": workload.change_to(checked), "setting": best._asdict()}


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # on one core, XLA starts no threads that would spin
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    source, result, *local_steps = sys.argv[1:]
    job = Workload.load(Path(source))
    Path(result).write_text(json.dumps([measure(job, int(steps)) for steps in local_steps]))

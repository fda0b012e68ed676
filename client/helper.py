"""A helper. Whatever the server sends, a mask leaves it at most twice: projected once and summed once, under noise."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from fedmoji.client.duties import Duties, Duty
from fedmoji.client.keys import NodeKeys
from fedmoji.common.arrays import Words
from fedmoji.common.plan import ReleaseKey, Request, commit, key_statement
from fedmoji.common.privacy import masks, size_test
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.privacy.noise import discrete_gaussian
from fedmoji.common.privacy.stream import Stream
from fedmoji.common.protocol import Close, Coin, Open, Probe, Probed, Reason, Refusal, Share, Toss
from fedmoji.common.wire import Wire

_AT_ONCE = 2**19  # values of masks


@dataclass
class Helper:
    keys: NodeKeys
    member: int
    duties: Duties
    noise_seed: bytes | None = None  # only ever set by a simulation
    _opened: tuple[bytes, dict[bytes, bytes | None]] = field(default=(b"", {}), repr=False)  # of one request

    def open(self, message: Open) -> ReleaseKey:
        index, duty = self.duties.latest(message.plan)
        if duty and index == message.index:
            return duty.key
        if index >= message.index:
            raise Refusal(Reason.REPLAY)
        secret, coin = os.urandom(32), os.urandom(32)
        public, commitment = X25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw(), commit(coin)
        signature = self.keys.sign(key_statement(message.plan.digest(), message.index, public, commitment))
        key = ReleaseKey(member=self.member, public=public, commitment=commitment, signature=signature)
        self.duties.keep(message.plan, Duty(index=message.index, key=key, secret=secret, coin=coin))
        self._opened = b"", {}
        return key

    def toss(self, message: Toss) -> Coin:
        return Coin(coin=self._duty(message.request).coin)

    def probe(self, message: Probe) -> Probed:
        request, duty = message.request, self._duty(message.request)
        if duty.probed and duty.probed[0] == message.digest():
            return duty.probed[1]
        if duty.probed or duty.closed:
            raise Refusal(Reason.REPLAY)
        if request.test_sigma is None or list(map(commit, message.coins)) != [key.commitment for key in request.keys]:
            raise Refusal(Reason.MALFORMED)
        seeds, project = (
            self._seeds(duty, request, message.seeds),
            size_test.projection(message.coins, request.dimension),
        )
        opened, projections = (
            np.array([seed is not None for seed in seeds], bool),
            np.zeros((len(seeds), size_test.ROWS), np.uint64),
        )
        if opened.any():
            noise = self._noise(request, b"test", request.test_sigma, opened.sum() * size_test.ROWS)
            projected = np.concatenate(list(map(project, _masks(seeds, request.dimension))))
            projections[opened] = noise.reshape(projected.shape) - projected
        reply = Probed(opened=opened.tobytes(), projections=projections.astype("<u8").tobytes())
        self._answered(request, duty, probed=(message.digest(), reply))
        return reply

    def close(self, message: Close) -> Share:
        request, duty = message.request, self._duty(message.request)
        if duty.closed and duty.closed[0] == message.digest():
            return duty.closed[1]
        if duty.closed:
            raise Refusal(Reason.REPLAY)
        total = self._noise(request, b"sum", request.sigma, request.dimension)
        for some in _masks(self._seeds(duty, request, message.seeds), request.dimension):
            total -= some.sum(axis=0)
        reply = Share(vector=total.astype("<u8").tobytes())
        self._answered(request, duty, closed=(message.digest(), reply), secret=None)
        self._opened = b"", {}
        return reply

    def _duty(self, request: Request) -> Duty:
        _, duty = self.duties.latest(request.plan)
        if duty is None or duty.index != request.index or duty.context not in (None, request.context):
            raise Refusal(Reason.REPLAY)
        if duty.key not in request.keys:
            raise Refusal(Reason.ROSTER)
        return duty

    def _answered(self, request: Request, duty: Duty, **changes: tuple[bytes, Wire] | None) -> None:
        self.duties.keep(request.plan, duty.model_copy(update={"context": request.context, **changes}))

    def _seeds(self, duty: Duty, request: Request, sealed: bytes) -> list[bytes | None]:
        """None for one that was not sealed to this key for this very request, and for one that stood before."""
        assert duty.secret
        key, context = X25519PrivateKey.from_private_bytes(duty.secret), request.context
        if self._opened[0] != context:
            self._opened = context, {}
        known, seeds, seen = self._opened[1], list[bytes | None](), set[bytes | None]()
        for start in range(0, len(sealed), SEALED_BYTES):
            if (one := sealed[start : start + SEALED_BYTES]) not in known:
                known[one] = masks.unseal(one, key, context)
            seeds.append(None if known[one] in seen else known[one])
            seen.add(known[one])
        return seeds

    def _noise(self, request: Request, purpose: bytes, sigma: float, count: int) -> Words:
        stream = Stream.fresh(self.noise_seed, b"%s noise %d" % (purpose, request.index))
        return discrete_gaussian(stream, request.share_of(sigma), count)


def _masks(seeds: list[bytes | None], dimension: int) -> Iterator[Words]:
    """Of the seeds that opened, some at a time."""
    opened, step = [seed for seed in seeds if seed], max(_AT_ONCE // dimension, 1)
    for start in range(0, len(opened), step):
        yield np.stack([masks.mask(seed, dimension) for seed in opened[start : start + step]])

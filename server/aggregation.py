"""The server's side of one release, once the reports are in: test their sizes, add them up, and add the shares."""

import math
from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats, Mask, Words
from fedmoji.common.plan import Request, Trust, commit, variance
from fedmoji.common.privacy import grid, size_test
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.privacy.noise import discrete_gaussian
from fedmoji.common.privacy.size_test import ROWS, Projection
from fedmoji.common.privacy.stream import Stream
from fedmoji.common.protocol import Close, Coin, Probe, Probed, Share, Toss
from fedmoji.server.inbox import Inbox
from fedmoji.server.link import Link
from fedmoji.server.troubles import Lost

_TAIL = 40  # a Gaussian's norm passes its root mean square by √(2 × this) σ with a chance of e^-this


@dataclass(frozen=True)
class Aggregate:
    total: Words
    sigma: float  # in grid steps
    distorted: bool  # someone lied, by less than the test of size can pin on a node
    nodes: int  # whose reports are in it
    rejected: list[int]


@dataclass(frozen=True)
class _Tested:
    passed: Mask
    project: Projection
    projections: dict[int, Words]  # by helper


def aggregate(link: Link, request: Request, inbox: Inbox, seed: bytes | None) -> Aggregate:
    """`seed` makes the server's noise known."""
    senders = inbox.senders()
    if not senders:
        raise Lost("no node reported")
    bounds = np.array([phones for _, phones, _ in senders]) * grid.sensitivity(request.dimension)
    sealed = np.frombuffer(b"".join(seeds for *_, seeds in senders), np.uint8)
    sealed = sealed.reshape(len(senders), len(request.keys), SEALED_BYTES)
    seeds = {key.member: sealed[:, place] for place, key in enumerate(request.keys)}
    noise = Stream.fresh(seed, b"server noise %d" % request.index)
    tested = _tested(link, request, inbox, seeds, bounds) if request.test_sigma else None
    passed = inbox.verdict(tested.passed if tested else _in_the_open(request, inbox, bounds))

    total, at = np.zeros(request.dimension, np.uint64), 0
    for vectors in inbox.vectors(request.dimension):
        total += vectors[passed[at : (at := at + len(vectors))]].sum(axis=0)
    # Where no report passed, a helper may be at fault, and the shares for all of them show which.
    summed = passed if passed.any() else ~passed
    closing = {member: Close(request=request, seeds=own[summed].tobytes()) for member, own in seeds.items()}
    size, work = 8 * request.dimension, _work(request, len(senders))
    shares = link.insist(closing, Share, size, lambda _, reply: len(reply.vector) == size, work)
    for member, reply in shares.items():
        share = np.frombuffer(reply.vector, "<u8")
        if tested and not _consistent(request, share, tested.projections[member][summed], tested.project):
            link.leave_out(member)
            raise Lost("a helper's answers contradict each other")
        total += share
    if not passed.any():
        raise Lost("no report passed the test of its size")
    if request.plan.trust in (Trust.DISTRIBUTED, Trust.CENTRAL):
        total += discrete_gaussian(noise, request.share_of(request.sigma), request.dimension)
    sigma = request.sigma * math.sqrt(variance(request.plan.trust, len(request.keys), len(senders), request.copies))
    norm, honest = np.linalg.norm(total.view(np.int64).astype(float)), _reach(bounds[passed].sum(), sigma, len(total))
    if norm > honest + size_test.largest_lies(bounds[passed], request.test_sigma or 0).sum():
        raise Lost("the sum is larger than its nodes could have made it")
    # All that is known of a lie is its least size, so it counts as noise in every value.
    sigma = math.hypot(sigma, math.sqrt(max(norm**2 - honest**2, 0) / len(total)))
    rejected = [node for (node, *_), ok in zip(senders, passed, strict=True) if not ok]
    return Aggregate(total, sigma, bool(norm > honest), int(passed.sum()), rejected)


def _tested(link: Link, request: Request, inbox: Inbox, seeds: dict[int, np.ndarray], bounds: Floats) -> _Tested:
    assert request.test_sigma
    commitments, size = {key.member: key.commitment for key in request.keys}, 8 * ROWS * len(bounds)
    tossed = link.insist(
        dict.fromkeys(seeds, Toss(request=request)),
        Coin,
        0,
        lambda member, reply: commit(reply.coin) == commitments[member],
    )
    coins = tuple(tossed[member].coin for member in seeds)
    probed = link.insist(
        {member: Probe(request=request, coins=coins, seeds=own.tobytes()) for member, own in seeds.items()},
        Probed,
        size + len(bounds),
        lambda _, reply: (len(reply.opened), len(reply.projections)) == (len(bounds), size),
        _work(request, len(bounds)),
    )
    project, share = size_test.projection(coins, request.dimension), request.share_of(request.test_sigma)
    projections = {member: np.frombuffer(each.projections, "<u8").reshape(-1, ROWS) for member, each in probed.items()}
    opened = {member: np.frombuffer(each.opened, np.uint8) > 0 for member, each in probed.items()}
    for member in opened:
        if not opened[member].any() and all(opened[other].any() for other in opened if other != member):
            link.leave_out(member)
    # The helpers learn the verdicts, so the server adds its noise here too.
    total = discrete_gaussian(Stream.fresh(None, b""), share, ROWS * len(bounds)).reshape(-1, ROWS)
    total += np.concatenate(list(map(project, inbox.vectors(request.dimension)))) + sum(projections.values())
    passed = size_test.passes(total, bounds, share * math.sqrt(len(seeds) + 1))
    return _Tested(passed & np.all(list(opened.values()), axis=0), project, projections)


def _work(request: Request, reports: int) -> float:
    """Seconds that a slow helper may need for the masks of so many."""
    return reports * (1e-3 + 1e-7 * request.dimension)


def _in_the_open(request: Request, inbox: Inbox, bounds: Floats) -> Mask:
    """A report without masks shows its own size."""
    if request.keys:
        return np.ones(len(bounds), bool)
    vectors = (vector for some in inbox.vectors(request.dimension) for vector in some)
    return np.array(
        [_within(each[None], bound, request.node_sigma)[0] for each, bound in zip(vectors, bounds, strict=True)]
    )


def _consistent(request: Request, share: Words, projections: Words, project: Projection) -> bool:
    """A helper's share is noise less its masks, and so its projection is the sum of theirs, but for noise."""
    assert request.test_sigma
    of_share = request.share_of(request.sigma) * size_test.spectral_bound(request.dimension)
    sigma = math.hypot(of_share, request.share_of(request.test_sigma) * math.sqrt(len(projections)))
    return bool(_within(project(share[None]) - projections.sum(axis=0), 0, sigma)[0])


def _within(vectors: Words, bound: float, sigma: float) -> Mask:
    norms = np.linalg.norm(vectors.view(np.int64).astype(float), axis=1)
    return np.asarray(norms <= _reach(bound, sigma, vectors.shape[1]))


def _reach(bound: float, sigma: float, dimension: int) -> float:
    """The most that a vector within this bound can measure under noise."""
    return bound + sigma * (math.sqrt(dimension) + math.sqrt(2 * _TAIL))

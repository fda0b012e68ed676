"""From a node's sum to the one message that it sends for a release."""

from fedmoji.common.arrays import Words
from fedmoji.common.plan import Request
from fedmoji.common.privacy import masks
from fedmoji.common.privacy.noise import discrete_gaussian
from fedmoji.common.privacy.stream import Stream
from fedmoji.common.protocol import Reason, Refusal, Report
from fedmoji.common.roster import Roster


def require_helpers(request: Request, roster: Roster) -> None:
    """The node's privacy rests on these keys alone. The request has them in order, so none stands twice."""
    if len(request.keys) < roster.quorum:
        raise Refusal(Reason.TOO_FEW)
    plan = request.plan.digest()
    if not all(key.is_from(roster, plan, request.index) for key in request.keys):
        raise Refusal(Reason.SIGNATURE)


def report_of(request: Request, vector: Words, noise_seed: bytes | None = None) -> Report:
    """Under a mask for each helper; or with no helpers, under the node's own noise."""
    hidden, sealed, context = vector.copy(), [], request.context
    if request.node_sigma:
        stream = Stream.fresh(noise_seed, b"noise %d" % request.index)
        hidden += discrete_gaussian(stream, request.node_sigma, request.dimension)
    for key in request.keys:
        seed = masks.new_seed()
        hidden += masks.mask(seed, request.dimension)
        sealed.append(masks.seal(seed, key.public, context))
    return Report(vector=hidden.astype("<u8").tobytes(), seeds=b"".join(sealed))

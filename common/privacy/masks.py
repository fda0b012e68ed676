"""The masks of secure aggregation (Bonawitz et al. 2017). A node adds them, and the server takes them off.

`context` is the digest of the plan and the request, so a mask fits one release of one plan.
"""

import hashlib

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from fedmoji.common.arrays import Words
from fedmoji.common.privacy.stream import Stream, derive

SEED_BYTES = 16  # what Shamir sharing takes; keys are derived from seeds


def self_mask(seed: bytes, context: bytes, dimension: int) -> Words:
    return Stream(derive(seed, b"self mask" + context)).words(dimension)


def commitment(seed: bytes) -> bytes:
    """Lets the server tell a rebuilt self-mask seed from a wrong one."""
    return hashlib.sha256(b"self mask seed" + seed).digest()


def mask_key(seed: bytes) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(derive(seed, b"mask key"))


def public_mask_key(seed: bytes) -> bytes:
    return mask_key(seed).public_key().public_bytes_raw()


def pair_masks(seed: bytes, member: int, peers: dict[int, bytes], context: bytes, dimension: int) -> Words:
    """The total of one node's masks with these peers, given by their public keys. Each cancels the peer's."""
    key, total = mask_key(seed), np.zeros(dimension, np.uint64)
    for peer, public in peers.items():
        secret = key.exchange(X25519PublicKey.from_public_bytes(public))
        # The pair is bound in: a peer that shows another's key as its own would otherwise get that node's
        # masks added twice, and the server could count that node's vector twice against the same noise.
        pair = b"pair mask %d %d " % (min(member, peer), max(member, peer))
        mask = Stream(derive(secret, pair + context)).words(dimension)
        (np.add if member < peer else np.subtract)(total, mask, out=total)
    return total


def usable_key(public: bytes) -> bytes:
    """Raises ValueError for a point of low order, with which no secret can be agreed."""
    X25519PrivateKey.generate().exchange(X25519PublicKey.from_public_bytes(public))
    return public

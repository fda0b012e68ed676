"""Masks. A node adds one for each helper to its vector, and seals the mask's seed to that helper (HPKE, RFC 9180).

`context` is the digest of the whole request, so a seed opens for that request alone.
"""

import os
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from fedmoji.common.arrays import Words
from fedmoji.common.privacy.stream import Stream

SEALED_BYTES = 80  # an ephemeral key, the seed and a tag

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


def new_seed() -> bytes:
    return os.urandom(32)


def mask(seed: bytes, dimension: int) -> Words:
    return Stream(seed).words(dimension)


def seal(seed: bytes, public: bytes, context: bytes) -> bytes:
    return _SUITE.encrypt(seed, X25519PublicKey.from_public_bytes(public), info=context)


def unseal(sealed: bytes, key: X25519PrivateKey, context: bytes) -> bytes | None:
    try:
        return _SUITE.decrypt(sealed, key, info=context)
    except InvalidTag:
        return None


@lru_cache(maxsize=256)  # every message of a release names the same few
def usable_key(public: bytes) -> bytes:
    """Raises ValueError for a point of low order, with which no secret can be agreed."""
    X25519PrivateKey.generate().exchange(X25519PublicKey.from_public_bytes(public))
    return public

"""Lots drawn from a phone's id and a secret alone, so that neither its data nor the other phones affect them."""

import hashlib

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from fedmoji.common.arrays import Floats, Mask, Words
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.stream import derive


def lots(ids: Words, secret: bytes, purpose: bytes) -> Floats:
    """Uniform in [0, 1): AES on a single block is a pseudo-random function of the id."""
    blocks = np.zeros((len(ids), 2), "<u8")
    blocks[:, 0] = ids
    cipher = Cipher(algorithms.AES(derive(secret, purpose)), modes.ECB()).encryptor()
    return (np.frombuffer(cipher.update(blocks.tobytes()), "<u8")[::2] >> np.uint64(11)) * 2.0**-53


def evaluators(ids: Words, secret: bytes, holdout: float) -> Mask:
    return lots(ids, secret, b"role") < holdout


def public_role(node: bytes, plan: Plan) -> Audience:
    """Of the one person on the node with this key, in a study of one visit."""
    evaluates = evaluators(np.zeros(1, np.uint64), hashlib.sha256(node + plan.run).digest(), plan.holdout)[0]
    return Audience.EVALUATORS if evaluates else Audience.TRAINERS

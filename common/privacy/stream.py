"""Cryptographic randomness in bulk: AES-256 in counter mode."""

import os

import numpy as np
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from fedmoji.common.arrays import Words


def derive(secret: bytes, purpose: bytes) -> bytes:
    """A 32-byte key for one purpose alone."""
    return HKDF(hashes.SHA256(), 32, salt=b"fedmoji", info=purpose).derive(secret)


class Stream:
    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor()

    @classmethod
    def fresh(cls, seed: bytes | None, purpose: bytes) -> "Stream":
        """Keyed by the operating system. A seed makes the stream known, and so of no use for privacy."""
        return cls(os.urandom(32) if seed is None else derive(seed, purpose))

    def words(self, count: int) -> Words:
        return np.frombuffer(self._cipher.update(bytes(8 * count)), "<u8")

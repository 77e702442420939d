"""Random seeds that depend on what is computed, never on the order of computing it."""

import hashlib


def derive(seed: int, *labels: object) -> int:
    """A 31-bit seed for the work that `labels` name, the same in every process."""
    text = "\0".join(str(part) for part in (seed, *labels))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=4).digest()) >> 1

"""A model's record of the clips that it learned from: short digests of their samples, and no names."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from itertools import batched

# Among 100,000 clips on each side, a false match has a chance of 1 in 28,000.
_BYTES = 6


def pack_digests(digests: Iterable[str], packed: str = "") -> str:
    """Add eight letters to `packed` for each hexadecimal digest. Sorted, they keep no order of clips."""
    return b64encode(b"".join(sorted({*map(_short, digests), *_unpacked(packed)}))).decode()


def among(digests: Iterable[str], packed: str) -> list[bool]:
    """Whether each digest is one of those that were packed."""
    known = _unpacked(packed)
    return [_short(digest) in known for digest in digests]


def _unpacked(packed: str) -> set[bytes]:
    return set(map(bytes, batched(b64decode(packed), _BYTES, strict=False)))


def _short(digest: str) -> bytes:
    return bytes.fromhex(digest)[:_BYTES]

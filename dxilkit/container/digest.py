"""The container digest: MD5's compression function over a message with Direct3D's own padding."""

import hashlib
import math
import struct
from typing import Literal

DigestState = Literal["valid", "unsigned", "stale", "bypass", "preview"]

_DIGEST = slice(4, 20)
_SPECIAL_DIGESTS: dict[bytes, DigestState] = {bytes(16): "unsigned", b"\1" * 16: "bypass", b"\2" * 16: "preview"}
_MASK = 0xFFFFFFFF
_STATE = struct.Struct("<4I")
_INITIAL_STATE = _STATE.pack(0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476)


def _round(number: int, first_word: int, stride: int, shifts: tuple[int, ...]) -> list[tuple[int, int, int, int]]:
    """Sixteen steps of RFC 1321: message word, constant, and the two halves of the rotation."""
    return [
        ((first_word + stride * i) % 16, int(abs(math.sin(16 * number + i + 1)) * 2**32), shift, 32 - shift)
        for i, shift in enumerate(shifts * 4)
    ]


_ROUND_1 = _round(0, 0, 1, (7, 12, 17, 22))
_ROUND_2 = _round(1, 1, 5, (5, 9, 14, 20))
_ROUND_3 = _round(2, 5, 3, (4, 11, 16, 23))
_ROUND_4 = _round(3, 0, 7, (6, 10, 15, 21))


def digest_state(container: bytes) -> DigestState:
    """Classify the stored digest of a whole container, given without trailing padding."""
    stored = container[_DIGEST]
    if stored in _SPECIAL_DIGESTS:
        return _SPECIAL_DIGESTS[stored]
    size = len(container) - _DIGEST.stop
    retail_words = (size << 3, size << 1 | 1)
    debug_words = (size << 4 | 0xF, size << 2 | 0x10000000)
    is_intact = any(_is_state_after(stored, _padded(container, *words)) for words in (retail_words, debug_words))
    return "valid" if is_intact else "stale"


def sign(container: bytes) -> bytes:
    """The container with the digest that the runtime expects."""
    size = len(container) - _DIGEST.stop
    digest = _compress(_INITIAL_STATE, _padded(container, size << 3, size << 1 | 1))
    return container[: _DIGEST.start] + digest + container[_DIGEST.stop :]


def _padded(container: bytes, first_word: int, last_word: int) -> bytes:
    """What follows the digest, in whole blocks; the last block starts and ends with a form of the length."""
    message = memoryview(container)[_DIGEST.stop :]
    first, last = struct.pack("<I", first_word & _MASK), struct.pack("<I", last_word & _MASK)
    whole = len(message) & ~63
    tail = bytes(message[whole:]) + b"\x80"
    if len(tail) <= 56:
        return b"".join((message[:whole], first, tail.ljust(56, b"\0"), last))
    return b"".join((message[:whole], tail.ljust(64, b"\0"), first, bytes(56), last))


def _is_state_after(state: bytes, blocks: bytes) -> bool:
    """Whether MD5 is in `state` after `blocks`.

    hashlib gives only the state one padding block later. Advancing the claimed state by that
    same block makes the two comparable, and leaves all but 64 bytes of the work to C.
    """
    md5_padding = b"\x80" + bytes(55) + struct.pack("<Q", 8 * len(blocks))
    return _compress(state, md5_padding) == hashlib.md5(blocks, usedforsecurity=False).digest()


def _compress(state: bytes, blocks: bytes) -> bytes:
    a0, b0, c0, d0 = _STATE.unpack(state)
    for words in struct.iter_unpack("<16I", blocks):
        # Bits above the 32nd never reach lower ones except in a rotation, so only its input is masked.
        a, b, c, d = a0, b0, c0, d0
        for word, constant, left, right in _ROUND_1:
            a = (a + (d ^ (b & (c ^ d))) + words[word] + constant) & _MASK
            a, b, c, d = d, b + (a << left | a >> right), b, c
        for word, constant, left, right in _ROUND_2:
            a = (a + (c ^ (d & (b ^ c))) + words[word] + constant) & _MASK
            a, b, c, d = d, b + (a << left | a >> right), b, c
        for word, constant, left, right in _ROUND_3:
            a = (a + (b ^ c ^ d) + words[word] + constant) & _MASK
            a, b, c, d = d, b + (a << left | a >> right), b, c
        for word, constant, left, right in _ROUND_4:
            a = (a + (c ^ (b | ~d)) + words[word] + constant) & _MASK
            a, b, c, d = d, b + (a << left | a >> right), b, c
        a0, b0, c0, d0 = (a0 + a) & _MASK, (b0 + b) & _MASK, (c0 + c) & _MASK, (d0 + d) & _MASK
    return _STATE.pack(a0, b0, c0, d0)

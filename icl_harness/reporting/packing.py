"""The samples of a page, compressed as they are added, so that its size is always known."""

import base64
import hashlib
import json
import zlib
from typing import Any


class Pack:
    """Lines of JSON. What samples have in common is stored once, and named by its line's index."""

    def __init__(self) -> None:
        self._compressor, self._packed = zlib.compressobj(), bytearray()
        self._indices: dict[bytes, int] = {}

    def __len__(self) -> int:
        """In characters of the page. It lags by the little that the compressor holds back."""
        return len(self._packed) * 4 // 3

    def add(self, value: Any) -> int:
        line = json.dumps(value, separators=(",", ":")).encode() + b"\n"
        key = hashlib.blake2b(line, digest_size=16).digest()
        if key not in self._indices:
            self._indices[key] = len(self._indices)
            self._packed += self._compressor.compress(line)
        return self._indices[key]

    def finish(self) -> str:
        return base64.b64encode(self._packed + self._compressor.flush()).decode()

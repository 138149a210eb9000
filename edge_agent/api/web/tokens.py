"""Signed, expiring proof that the device granted something."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable

from edge_agent.api.web.keys import Keys
from edge_agent.domain.time import DAY, SECOND, Micros

_TIME_BYTES, _PROOF_BYTES = 5, 13
"""Together they make 24 characters, which leaves room in a text."""
_CLOCK_SLACK = DAY
"""After a power cut, a device with no clock of its own restarts a little in the past."""


def as_bytes(text: str) -> bytes:
    """Whatever the text holds."""
    return text.encode(errors="backslashreplace")


class Tokens:
    """Those of one purpose. A new password or signing key ends them all."""

    def __init__(self, keys: Keys, purpose: str, life: Micros, now: Callable[[], Micros]) -> None:
        self._life, self._now = life, now
        self._key = hmac.digest(
            as_bytes(keys.signing), as_bytes(f"{purpose}:{keys.password}"), "sha256"
        )

    def issue(self, subject: str = "") -> str:
        return self._sign(subject, (self._now() // SECOND).to_bytes(_TIME_BYTES))

    def accepts(self, token: str, subject: str = "") -> bool:
        try:
            issued = urlsafe_b64decode(token)[:_TIME_BYTES]
        except ValueError:
            return False
        age = self._now() - int.from_bytes(issued) * SECOND
        genuine = hmac.compare_digest(token, self._sign(subject, issued))
        return genuine and -_CLOCK_SLACK < age < self._life

    def _sign(self, subject: str, issued: bytes) -> str:
        proof = hmac.digest(self._key, issued + as_bytes(subject), "sha256")[:_PROOF_BYTES]
        return urlsafe_b64encode(issued + proof).decode()

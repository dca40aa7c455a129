"""Waitress writes a large body to a temporary file before Django sees it, and drops the connection if that fails."""

import json
import logging
from contextlib import suppress

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

logger = logging.getLogger(__name__)


class Spool(OverflowableBuffer):
    """After a failure it takes the rest and keeps none, since a client reads no answer until it has sent all."""

    failure: OSError | None = None

    def append(self, data: bytes) -> None:
        if self.failure:
            return
        try:
            super().append(data)
        except OSError as error:
            self.failure = error
            self.close()

    def close(self) -> None:
        with suppress(OSError):
            super().close()


class Refusal(Error):
    def __init__(self, code: int, reason: str, body: str, *, as_json: bool) -> None:
        super().__init__(json.dumps({"detail": body}) if as_json else body)
        self.code, self.reason = code, reason
        self._content_type = "application/json" if as_json else "text/plain; charset=utf-8"

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        return f"{self.code} {self.reason}", [("Content-Type", self._content_type)], self.body.encode()


class RequestParser(HTTPRequestParser):
    error: Error | None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = Spool(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if not self.completed:
            return consumed
        as_json = getattr(self, "path", "").startswith("/api/")
        if self.body_rcv is not None and (failure := self.body_rcv.buf.failure):
            logger.error("An upload could not be written to the temporary folder: %s.", failure.strerror)
            cause = f"The server could not write a file: {failure.strerror}. Nothing was stored. Tell an admin."
            self.error = Refusal(503, "Service Unavailable", cause, as_json=as_json)
        elif self.error:
            cause = f"{self.error.reason}: {self.error.body}"
            self.error = Refusal(self.error.code, self.error.reason, cause, as_json=as_json)
        return consumed


class Channel(HTTPChannel):
    parser_class = RequestParser

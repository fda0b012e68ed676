"""uvicorn's fast HTTP parser, with the limits that it lacks."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST = 2**14  # bytes of a request, apart from its body


class Bounded(HttpToolsProtocol):
    _besides_body = 0

    def data_received(self, data: bytes) -> None:
        self._besides_body += len(data)
        super().data_received(data)
        if self._besides_body > _MOST:
            self.transport.abort()

    def on_message_begin(self) -> None:
        if self.pipeline:
            raise ValueError("requests are piling up")
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._besides_body = max(self._besides_body - len(body), 0)
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self._besides_body > _MOST:
            raise ValueError("the headers are too long")
        self._besides_body = 0
        super().on_message_complete()

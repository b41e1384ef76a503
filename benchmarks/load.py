"""HTTP load from a process of its own: keep-alive connections that each send a prepared request after the last answer.

An HTTP library would cost more for each request than the server does, and the benchmark would measure the client.
"""

import itertools
import re
import selectors
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    median_ms: float
    p99_ms: float
    errors: int


def request(path: str, key: str, body: bytes | None = None) -> bytes:
    head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n"
    if body is not None:
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    return f"{head}\r\n".encode() + (body or b"")


def drive(port: int, requests: Sequence[bytes], connections: int, seconds: float) -> Load:
    upcoming, latencies, errors = itertools.cycle(requests), [], 0
    with selectors.DefaultSelector() as selector:
        began = time.perf_counter()
        for _ in range(connections):
            connection = _Connection(port)
            connection.send(next(upcoming))
            selector.register(connection.socket, selectors.EVENT_READ, connection)
        while selector.get_map():
            for ready, _ in selector.select():
                if (status := ready.data.receive()) is None:
                    continue
                latencies.append(time.perf_counter() - ready.data.sent_at)
                errors += status != 200
                if time.perf_counter() - began < seconds:
                    ready.data.send(next(upcoming))
                else:
                    selector.unregister(ready.fileobj)
                    ready.data.socket.close()
    median, p99 = np.percentile(latencies, [50, 99]) * 1e3
    return Load(len(latencies), len(latencies) / (time.perf_counter() - began), median, p99, errors)


class _Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, message: bytes) -> None:
        self.sent_at, self._answer = time.perf_counter(), bytearray()
        self.socket.sendall(message)

    def receive(self) -> int | None:
        """The status, once the whole answer has come."""
        if not (chunk := self.socket.recv(1 << 20)):
            raise ConnectionError("the server closed the connection")
        self._answer += chunk
        head = self._answer.find(b"\r\n\r\n")
        length = _LENGTH.search(self._answer, 0, max(head, 0))
        return int(self._answer[9:12]) if length and len(self._answer) >= head + 4 + int(length[1]) else None

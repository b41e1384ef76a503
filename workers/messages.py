"""What a worker and its runner tell each other, as JSON."""

from multiprocessing.connection import Connection
from typing import Literal

from pydantic import BaseModel, TypeAdapter


class Assignment(BaseModel):
    job_id: str
    attempt: int


class Advance(BaseModel):
    stage: str
    progress: float


class Ending(BaseModel):
    how: Literal["stored", "refused", "broke", "stopped"]
    """`refused` would happen again, `broke` might not, and `stopped` is no fault of the job's."""
    reason: str | None = None


Message = Assignment | Advance | Ending

_MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)


def send(pipe: Connection, message: Message) -> None:
    pipe.send_bytes(_MESSAGE.dump_json(message))


def receive(pipe: Connection) -> Message | None:
    """None once the other process has gone."""
    try:
        return _MESSAGE.validate_json(pipe.recv_bytes())
    except (EOFError, ConnectionError):
        return None

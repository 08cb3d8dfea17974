"""Reads a request's body up to a limit, whether or not it declares its length."""

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

from waggle.model.errors import TooLargeError
from waggle.web.errors import Refusal


async def read_body(request: Request, most: int) -> bytes:
    """Reads the body, or refuses it and names the limit, which Starlette's own check does not."""
    too_large = Refusal(
        413, TooLargeError.code, f"The request is over {most:,} bytes. Send less at once."
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
    except ClientDisconnect:
        raise Refusal(400, "incomplete", "The request's body did not arrive.") from None
    return bytes(body)


def replayed(body: bytes, receive: Receive) -> Receive:
    """Gives the next reader a body that was already read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again

"""What a page says about votes. Unlike an action, it changes no view, and waits for no earlier reply."""

from typing import TypeAlias

import msgspec
from msgspec import Struct


class Vote(Struct, tag_field="say", tag="vote"):
    poll: str
    choice: int


class AskAgain(Struct, tag_field="say", tag="ask-again"):
    poll: str


Message: TypeAlias = Vote | AskAgain
_decoder: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


def message_in(data: str | bytes) -> Message | None:
    """None for anything else, such as a list of actions."""
    try:
        return _decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None

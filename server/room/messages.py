"""What a page says about votes, following and waiting. Unlike an action, it waits for no earlier reply."""

from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta, Struct

from .limits import MOST_VIEWS_ASKED


class Vote(Struct, tag_field="say", tag="vote"):
    poll: str
    choice: int


class AskAgain(Struct, tag_field="say", tag="ask-again"):
    poll: str


class SendViews(Struct, tag_field="say", tag="send-views"):
    """Follow the presenter for this many views, counted from now. The action `follow` asks for one."""

    count: Annotated[int, Meta(ge=1, le=MOST_VIEWS_ASKED)]


class GiveUp(Struct, tag_field="say", tag="give-up"):
    """Stop waiting for a far frame. The request for it is then answered."""


Message: TypeAlias = Vote | AskAgain | SendViews | GiveUp
_decoder: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


def message_in(data: str | bytes) -> Message | None:
    """None for anything else, such as a list of actions."""
    try:
        return _decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None

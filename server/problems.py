"""Things that go wrong for a viewer. Each is shown as a message, never as a traceback."""

# What guests read instead of a scene's error, which may name the presenter's files.
PRIVATE_FAILURE = "The scene met an error. Only the presenter sees its details."


class Problem(Exception):
    status = 400
    title = "That address does not work"


class UnknownScene(Problem):
    status = 404
    title = "No such scene"


class BrokenScene(Problem):
    status = 422
    title = "The scene cannot run"


class Refused(Problem):
    status = 403
    title = "That is for the presenter"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def quoted(text: str, most: int = 60) -> str:
    return f"“{shortened(text, most)}”"

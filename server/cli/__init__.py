"""The `ecstep` command. Each subcommand's module is imported only when it is asked for."""

import io
import os
import sys
from importlib import import_module

# The module's `main(name, about, arguments)` returns the exit code.
COMMANDS = {
    "trace": ("trace", "Print a scene's steps."),
    "check": ("trace", "Print a scene's findings; exit 1 on a warning, 2 if it cannot run."),
    "export": ("export", "Write a scene as one HTML file that needs no server."),
    "lab": ("lab", "Measure flags against presence on this machine."),
    "inspect": ("inspect", "Report what fragments a world that flecs saved as JSON."),
}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow console must not choke on a name
    name = "".join(sys.argv[1:2])
    if name not in COMMANDS:
        epilog = " ".join(f"`ecstep {name}`: {about}" for name, (_, about) in COMMANDS.items())
        import_module(".serve", __package__).main(sys.argv[1:], epilog)
        return
    module, about = COMMANDS[name]
    try:
        code = import_module(f".{module}", __package__).main(name, about, sys.argv[2:])
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os._exit(0)
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)

"""The subcommands. Each is a module of the same name, with `add_arguments(parser)` and `run(options)`.

`run` returns the exit code. A Problem that it raises is printed, and gives CANNOT_RUN.
"""

CANNOT_RUN = 2  # the exit code

COMMANDS = {
    "trace": "Print the steps of a scene or of a game's trace.",
    "check": "Print likely mistakes; exit 1 on a warning or an unsolved exercise, 2 if it cannot run.",
    "explain": "Say how an entity came to have a value or an id, or why it lacks one.",
    "diff": "Name the first difference between two runs; exit 1 if there is one, 2 if it cannot tell.",
    "exercise": "List the exercises, or copy one to this folder and open it.",
    "export": "Write a scene as one HTML file that needs no server.",
    "site": "Write the whole debugger, with an editor, as a static site.",
    "lab": "Measure flags against presence on this machine.",
    "inspect": "Report what fragments a world that flecs saved as JSON, or a frame of a flecs trace.",
    "run": "Start a game with recording on, and open it live: ecstep run -- ./game",
    "header": "Print ecstep.h, which records a C or C++ flecs game as a trace for this debugger.",
    "bevy-plugin": "Write the crate bevy_ecstep, which records a Bevy game as a trace for this debugger.",
}

"""The words for how a flecs program's trace ends."""

from ...traces.endings import EndingWords

ENDINGS = EndingWords(
    recorder="ecstep.h",
    not_closed="did not destroy its world",
    without_closing="without destroying its world",
    no_frame="The program ran no system while it was recording",
    no_note="It was killed or interrupted, "
    "or it crashed under a debugger, a sanitizer or a crash handler of its own",
    exit="exit()",
    merge="in the merge after {system}",
    after_system="after {system} had returned, as in a merge",
    crashes={
        1: "a segmentation fault (SIGSEGV)",
        2: "an abort (SIGABRT), as after a failed assert or an uncaught exception",
        3: "an arithmetic error (SIGFPE), such as a division by zero",
        4: "an illegal instruction (SIGILL)",
        5: "a bus error (SIGBUS)",
        6: "a trap (SIGTRAP)",
    },
)

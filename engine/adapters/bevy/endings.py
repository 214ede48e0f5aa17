"""The words for how a Bevy program's trace ends."""

from ..traces.endings import PANIC, EndingWords

ENDINGS = EndingWords(
    recorder="bevy_ecstep",
    not_closed="did not drop its App",
    without_closing="without dropping its App",
    no_frame="The App ran no update while it was recording",
    no_note="It was killed or interrupted, or it crashed without a panic, as when its stack overflows",
    exit="process::exit",
    merge="while the commands of {system} were being applied",
    after_system="after {system} had returned",
    crashes={PANIC: "a panic"},
)

"""Build and run the Bevy programs of tests/bevy. tests/run.py uses this, so it needs nothing installed."""

import functools
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CRATE, PROGRAMS = ROOT / "engine/adapters/bevy/crate", ROOT / "tests/bevy"
TRACES = ROOT / "tests/traces/bevy"
CARGO = shutil.which("cargo")
WITHOUT_CARGO = "cargo is not installed, so the Bevy plugin is not tested. Its committed traces still are."
# Each checkout has its own, because cargo tells what has changed by the times of files.
WORKSPACE = Path.home() / ".cache/ecstep-tests" / hashlib.sha256(bytes(ROOT)).hexdigest()[:12]


def cargo(*arguments, **options):
    """Run it on a copy of the programs and the plugin, so that nothing is built in the checkout."""
    for folder, copy in ((PROGRAMS, WORKSPACE), (CRATE, WORKSPACE / "bevy_ecstep")):
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=_copy_if_changed)
    environment = os.environ | {"CARGO_TARGET_DIR": str(WORKSPACE / "target")}
    return subprocess.run([CARGO, *arguments], cwd=WORKSPACE, env=environment, text=True, **options)


def _copy_if_changed(source, copy):
    if not Path(copy).exists() or Path(source).read_bytes() != Path(copy).read_bytes():
        shutil.copy(source, copy)


@functools.cache
def program(profile="dev"):
    features = ["--no-default-features"] if profile == "plain" else []
    built = cargo("build", "--profile", profile, *features, capture_output=True)
    assert built.returncode == 0, built.stderr
    return WORKSPACE / "target" / ("debug" if profile == "dev" else profile) / "programs"


def run(*arguments, trace=None, profile="dev", **settings):
    """Run a program, such as ("camera", 5), and record it if there is a trace. `LAST=3` sets ECSTEP_LAST."""
    settings |= {"TRACE": trace} if trace else {}
    environment = os.environ | {f"ECSTEP_{name}": str(value) for name, value in settings.items()}
    command = [program(profile), *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=120)


def record_committed_traces():
    """For each line of runs.txt, write NAME.trace, and what the program printed as NAME.txt."""
    for name, *arguments in map(str.split, (TRACES / "runs.txt").read_text().splitlines()):
        printed = run(*arguments, trace=TRACES / f"{name}.trace").stdout
        (TRACES / f"{name}.txt").write_text(printed, encoding="utf-8")


if __name__ == "__main__":
    record_committed_traces()

"""Set up .venv with all that the tests need, a Chromium included, and run them.

Needs only Python 3.11 or newer. Arguments go to pytest.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def succeeds(*command, **options):
    return subprocess.run(command, cwd=ROOT, **options).returncode == 0


def chromium_starts():
    return succeeds(PYTHON, "tests/support/browser.py", capture_output=True)


def install_chromium():
    """From Debian's packages where that needs no password, else Playwright's own build."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        succeeds("apt-get", "update", "-qq")
        quietly = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        if succeeds("apt-get", "install", "-y", "-qq", "chromium", env=quietly) and chromium_starts():
            return True
    return succeeds(PYTHON, "-m", "playwright", "install", "chromium") and chromium_starts()


def main():
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the one that must say so
        sys.exit("ecstep needs Python 3.11 or newer.")
    if not Path(PYTHON).exists():
        venv.create(VENV, with_pip=True)
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", ".[dev]"):
        sys.exit("pip could not install ecstep and its test tools: see its message above.")
    if not chromium_starts() and not install_chromium():
        succeeds(PYTHON, "tests/support/browser.py")
        sys.exit(
            "The browser tests need a Chromium that starts. Put one on PATH, or name it in ECSTEP_CHROMIUM."
        )
    sys.exit(subprocess.run([PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT).returncode)


if __name__ == "__main__":
    main()

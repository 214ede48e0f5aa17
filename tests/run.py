"""Set up .venv with all that the tests need, the browsers included, and run the tests in parallel.

This needs only Python 3.11 or newer. With --lint it runs the linters first, and Biome needs Node.js.
With --quick it leaves out the slow tests, and so needs no browser.
The Bevy plugin is tested if cargo is installed. Its first build takes a few minutes.
Other arguments go to pytest; -n0 runs the tests in one process.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from support import bevy

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))


def succeeds(*command, **options):
    return subprocess.run(command, cwd=ROOT, **options).returncode == 0


def install_debian_package(name):
    """This works only where it needs no password."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    succeeds("apt-get", "update", "-qq")
    unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return succeeds("apt-get", "install", "-y", "-qq", "--no-install-recommends", name, env=unattended)


def chromium_starts():
    return succeeds(PYTHON, "tests/support/browser.py", capture_output=True)


def install_browsers():
    """Chromium is required. Without Firefox or WebKit, their tests are skipped, except in CI."""
    if not (os.environ.get("ECSTEP_CHROMIUM") or shutil.which("chromium-headless-shell")):
        install_debian_package("chromium-headless-shell") or install_debian_package("chromium")
    if not chromium_starts() and not (
        succeeds(PYTHON, "-m", "playwright", "install", "chromium") and chromium_starts()
    ):
        succeeds(PYTHON, "tests/support/browser.py")
        sys.exit(
            "The browser tests need a Chromium that starts. Put one on PATH, or name it in ECSTEP_CHROMIUM."
        )
    if not (os.environ.get("ECSTEP_FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")):
        install_debian_package("firefox-esr")
    for program, package in (("WebKitWebDriver", "webkit2gtk-driver"), ("Xvfb", "xvfb")):
        if not shutil.which(program):
            install_debian_package(package)


def lint():
    """Run every linter, so that one run reports all problems."""
    import tomllib  # not at the top, where an older Python would fail before it is told why

    if not (npx := shutil.which("npx")):
        sys.exit("Biome, the linter for static/, needs Node.js.")
    tools = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]
    commands = [
        (PROGRAMS / "ruff", "check", "."),
        (PROGRAMS / "ruff", "format", "--check", "."),
        (PROGRAMS / "mypy", "--strict"),
        *([(PROGRAMS / "lint-imports", "--no-cache")] if "importlinter" in tools else []),
        (npx, "--yes", "@biomejs/biome@2.6.11", "ci", "--error-on-warnings", "static"),
    ]
    failed = [Path(command[0]).name for command in commands if not succeeds(*command)]
    if bevy.CARGO:
        checks = ("fmt", "--all", "--check"), ("clippy", "--workspace", "--all-targets", "--", "-Dwarnings")
        failed += [check[0] for check in checks if bevy.cargo("--quiet", *check).returncode]
    if failed:
        sys.exit(f"The tests were not run, because these linters failed: {', '.join(failed)}.")


def main():
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the one that must say so
        sys.exit("ecstep needs Python 3.11 or newer.")
    if not Path(PYTHON).exists():
        venv.create(VENV, with_pip=True)
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", ".[dev]"):
        sys.exit("pip could not install ecstep and its test tools: see its message above.")
    if "--lint" in sys.argv:
        lint()
    is_quick = "--quick" in sys.argv
    if not is_quick:
        install_browsers()
    if not bevy.CARGO:
        print(bevy.WITHOUT_CARGO)
    elif not is_quick and bevy.cargo("build", "--quiet").returncode:  # or the workers would wait for it
        sys.exit("cargo could not build the Bevy programs: see its message above.")
    # The tests start hundreds of processes, which would otherwise each compile ecstep.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # numpy's BLAS threads spin for a while in each of them, and ecstep never uses those.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # glibc raises these limits by itself, but until then it gives each large array new pages.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(64 * 2**20))
    arguments = [argument for argument in sys.argv[1:] if argument not in ("--lint", "--quick")]
    if is_quick:
        arguments = ["-m", "not slow", *arguments]
    # Work stealing keeps a module's tests together, so that its browser or server starts only once.
    # The slow tests often wait for a browser or a time limit, and a further process uses that time.
    processes = min(8, (os.cpu_count() or 1) + (0 if is_quick else 1))
    parallel = ["-n", str(processes), "--dist", "worksteal"]
    sys.exit(subprocess.run([PYTHON, "-m", "pytest", *parallel, *arguments], cwd=ROOT).returncode)


if __name__ == "__main__":
    main()

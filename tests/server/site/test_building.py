"""The parts of `ecstep site` that need no runtime. Stand-ins take the place of npm."""

import errno
import os
import subprocess
import sys
from hashlib import sha256
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from ecstep.server.problems import Problem
from ecstep.server.site import bundles, downloads, output
from ecstep.server.site.output import LIST, write_site
from ecstep.server.site.packages import NpmPackage
from support.server import ecstep

PACKAGE = NpmPackage("editor", "1.0.0", sha256(b"genuine").hexdigest())


@pytest.fixture
def npm(tmp_path, monkeypatch):
    """Puts on PATH only an npm that runs the given Python, or none."""
    monkeypatch.setenv("ECSTEP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(downloads, "ALL_PACKAGES", (PACKAGE,))

    def install(code):
        (tmp_path / "npm").write_text(f"#!{sys.executable}\n{code}\n", encoding="utf-8")
        (tmp_path / "npm").chmod(0o755)

    return install


def download():
    return downloads.download_all(lambda _: None)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script with #!")
def test_a_download_is_checked_and_kept(npm, tmp_path):
    with pytest.raises(Problem, match=r"needs editor@1\.0\.0 from npm, but npm is not on PATH"):
        download()
    npm("exit('npm error network is unreachable')")
    with pytest.raises(Problem, match=r"(?s)could not download editor@1\.0\.0.*network is unreachable"):
        download()
    npm("open('editor.tgz', 'w').write('altered')")
    with pytest.raises(Problem, match="does not have the SHA-256 hash"):
        download()
    assert list((tmp_path / "cache").iterdir()) == []
    npm("open('editor.tgz', 'w').write('genuine')")
    assert download() == {PACKAGE: b"genuine"}
    npm("exit('offline')")
    assert download() == {PACKAGE: b"genuine"}
    (tmp_path / "cache" / PACKAGE.sha256).write_bytes(b"damaged")
    with pytest.raises(Problem, match="offline"):
        download()


@pytest.mark.usefixtures("npm")
def test_without_node_nothing_is_compiled():
    assert bundles._compiled({"a.py": b""}) == ({}, "node is not on PATH")


def test_only_python_packages_go_into_a_site(tmp_path):
    for name in ("bevy/__init__.py", "bevy/reader.py", "bevy/crate/src/lib.rs", "bevy/crate/target/build.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert dict(bundles._modules(tmp_path, "ecstep")).keys() == {
        "ecstep/bevy/__init__.py",
        "ecstep/bevy/reader.py",
    }


def test_the_command_says_what_is_missing_and_writes_nothing(tmp_path):
    bare = {**os.environ, "PATH": str(tmp_path), "ECSTEP_CACHE": str(tmp_path / "cache")}
    done = ecstep("site", "-o", tmp_path / "site", env=bare)
    assert (done.returncode, done.stdout) == (2, "")
    assert "pyodide@" in done.stderr
    assert "npm is not on PATH" in done.stderr
    assert not (tmp_path / "site").exists()


def test_the_main_command_imports_none_of_it():
    code = "import sys, ecstep.server.cli.serve; exit('ecstep.server.site' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def contents(folder):
    return {
        one.relative_to(folder).as_posix(): one.is_file() and one.read_bytes() for one in folder.rglob("*")
    }


def version(number):
    names = (
        "index.html",
        f"assets-{number}/site/a.js",
        f"runtime-{number}.bin",
        f"scene/{number}/index.html",
    )
    return dict.fromkeys(names, b"%d" % number)


def test_a_site_replaces_the_last_one_and_no_other_file(tmp_path):
    folder = tmp_path / "site"
    write_site(folder, {"index.html": b"1", "scene/old/index.html": b"1"})
    (folder / "CNAME").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    (folder / LIST).write_text(f"{(folder / LIST).read_text()}\n../outside\n{tmp_path / 'outside'}")
    write_site(folder, {"index.html": b"2", "assets-2/a.js": b"2"})
    assert {file.name for file in folder.iterdir()} == {LIST, "CNAME", "index.html", "assets-2"}
    with pytest.raises(Problem, match="CNAME, which ecstep did not write"):
        write_site(folder, {"index.html": b"3", "CNAME": b"3"})
    assert [file.read_text() for file in (folder / "index.html", tmp_path / "outside")] == ["2", "mine"]


def test_what_earlier_pages_load_stays_for_a_day_after_they_are_replaced(tmp_path, monkeypatch):
    def versions_after(number, hours):
        monkeypatch.setattr(output, "time", SimpleNamespace(time=lambda: 1e9 + hours * 3600))
        write_site(tmp_path, version(number))
        assert [page.name for page in tmp_path.glob("scene/*")] == [str(number)]
        kept = [n for n in range(9) if (tmp_path / f"assets-{n}/site/a.js").exists()]
        assert kept == [n for n in range(9) if (tmp_path / f"runtime-{n}.bin").exists()]
        return kept

    builds = [(1, 0), (2, 100), (3, 100.1), (1, 101), (4, 124.05), (4, 200)]
    expected = [[1], [1, 2], [1, 2, 3], [1, 2, 3], [1, 2, 3, 4], [4]]
    assert [versions_after(*build) for build in builds] == expected


def test_an_earlier_version_that_gave_a_solution_away_is_not_kept(tmp_path):
    write_site(tmp_path, version(1) | {"assets-1/app.bin": bundles.packed({"course/solutions/hw.py": b""})})
    write_site(tmp_path, version(2))
    assert [one.name for one in tmp_path.glob("assets-*")] == ["assets-2"]


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("failing_call", [2, 3, 4])
def test_a_rebuild_that_fails_leaves_the_old_site_as_it_was(tmp_path, monkeypatch, method, failing_call):
    write_site(tmp_path, version(1))
    before, real, calls = contents(tmp_path), getattr(Path, method), count(1)

    def until_the_disk_is_full(path, argument):
        if path.name.startswith("new-") and next(calls) == failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, argument)

    monkeypatch.setattr(Path, method, until_the_disk_is_full)
    with pytest.raises(OSError, match="No space"):
        write_site(tmp_path, version(2))
    assert contents(tmp_path) == before

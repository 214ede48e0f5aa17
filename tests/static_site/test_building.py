"""The parts of `ecstep site` that need no runtime. Stand-ins take the place of npm."""

import os
import subprocess
import sys
from hashlib import sha256

import pytest

from ecstep.server.problems import Problem
from ecstep.server.scenes.library import Library
from ecstep.server.site import bundles, downloads
from ecstep.server.site.course_files import needs_of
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


def test_a_site_replaces_the_last_one_and_no_other_file(tmp_path):
    folder = tmp_path / "site"
    write_site(folder, {"index.html": b"1", "assets-1/site/a.js": b"1"})
    (folder / "CNAME").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    (folder / LIST).write_text(f"{(folder / LIST).read_text()}\n../outside\n{tmp_path / 'outside'}")
    write_site(folder, {"index.html": b"2", "assets-2/a.js": b"2"})
    assert {file.name for file in folder.iterdir()} == {LIST, "CNAME", "index.html", "assets-2"}
    with pytest.raises(Problem, match="CNAME, which ecstep did not write"):
        write_site(folder, {"index.html": b"3", "CNAME": b"3"})
    assert [file.read_text() for file in (folder / "index.html", tmp_path / "outside")] == ["2", "mine"]


def test_a_scene_brings_what_it_imports_and_names(tmp_path):
    files = {
        "a.py": "import scipy, math\ndef scene(world):\n    from kit import gear\n"
        "    open('data/map.csv'), 'answers.py', '../outside.txt', '.env', 'see grades.csv', '\\0', ''",
        "kit/__init__.py": "",
        "kit/gear.py": "from . import cogs\nfrom ... import far",
        "kit/cogs.py": "def broken(",
        "kit/unused.py": "",
        "data/map.csv": "",
        "answers.py": "",
        "grades.csv": "",
        ".env": "",
        "../outside.txt": "",
        "../far.py": "",
    }
    folder = tmp_path / "course"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    needs = needs_of(Library(folder).own, folder, [folder / "a.py"])
    names = [file.relative_to(folder).as_posix() for file in needs.files]
    assert names == ["data/map.csv", "kit/__init__.py", "kit/cogs.py", "kit/gear.py"]
    assert needs.warnings == ["warning: a.py imports scipy, which a site does not have."]

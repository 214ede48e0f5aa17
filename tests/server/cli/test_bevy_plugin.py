"""`ecstep bevy-plugin` writes the crate, and leaves every other file as it is."""

import re
import tomllib
from pathlib import Path

import pytest

from ecstep.server import cli


@pytest.fixture(autouse=True)
def in_a_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("Cargo.toml").write_text('[package]\nname = "game"\n')
    Path("src/lib.rs").write_text("// the game\n")


def files():
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()
    }


def test_the_printed_line_leads_to_a_whole_crate(capsys):
    assert cli.run(["bevy-plugin", "-o", 'tools/für "ecstep"']) == 0
    said = capsys.readouterr().out
    crate = Path(tomllib.loads(re.search(r"bevy_ecstep = .*", said)[0])["bevy_ecstep"]["path"])
    assert tomllib.loads((crate / "Cargo.toml").read_text())["package"]["name"] == "bevy_ecstep"
    assert "add_plugins(bevy_ecstep::EcstepPlugin)" in said
    profile = tomllib.loads(re.search(r"\[profile.*\n.*", said)[0])["profile"]
    assert profile["dev"]["package"]["bevy_ecstep"] == {"opt-level": 3}
    modules = [
        (path.parent if path.stem == "lib" else path.with_suffix("")) / f"{name}.rs"
        for path in crate.rglob("*.rs")
        for name in re.findall(r"^(?:pub )?mod (\w+);", path.read_text(), re.MULTILINE)
    ]
    assert len(modules) > 5 and all(map(Path.is_file, modules))


def test_a_second_run_updates_only_what_ecstep_wrote():
    assert cli.run(["bevy-plugin"]) == 0
    source = Path("bevy_ecstep/src")
    (source / "mine.rs").write_text("// my own\n")
    before = files()
    mark = (source / "lib.rs").read_bytes().splitlines()[0]
    for name in ("lib.rs", "gone.rs"):
        (source / name).write_bytes(b"\xef\xbb\xbf" + mark + b"\r\n// an earlier release\r\n")
    assert cli.run(["bevy-plugin"]) == 0
    after = files()
    assert after.pop(source / "lib.rs")[0] == before.pop(source / "lib.rs")[0]
    assert after == before


@pytest.mark.parametrize(
    ("folder", "words"),
    [
        (".", "holds other files, so nothing was written. Give the crate a folder of its own"),
        ("src", "holds other files"),
        ("Cargo.toml", "is a file"),
        ("Cargo.toml/crate", "cannot write"),
        ("bevy_ecstep", "lib.rs is not from ecstep, so nothing was written"),
    ],
)
def test_a_users_files_are_left_alone(folder, words, capsys):
    cli.run(["bevy-plugin"])
    Path("bevy_ecstep/src/lib.rs").write_text("// my own\n")
    Path("bevy_ecstep/src/records.rs").unlink()
    before = files()
    assert cli.run(["bevy-plugin", "-o", folder]) == 2
    assert words in capsys.readouterr().err and files() == before

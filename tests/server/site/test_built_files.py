"""The Python of a built site has 32 bits. Node.js runs it here, on the very files that a browser gets.

With ECSTEP_CASES set to a folder of conformance suites, it plays all of them in place of a sample.
pytest's -s then shows the counts after each suite.
"""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ecstep.server.problems import Problem
from ecstep.server.site.browser.rehearsal import Feat
from ecstep.server.site.bundles import SITE_PACKAGES, _compiled, packed, unpacked
from ecstep.server.site.rehearsing import failures_on_site
from support.folders import TESTS

DRIVER = """
import { readFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";
import { startPython, unpack } from "./python.mjs";
const python = await startPython(loadPyodide, await unpack(readFileSync("files.bin")), { indexURL: "./" });
python.pyimport("support.conformance_on_32_bits").main(Number(process.argv[2]));
"""


def bundled(site):
    (runtime,), (assets,) = site.folder.glob("runtime-*"), site.folder.glob("assets-*")
    return unpacked(runtime.read_bytes()) | unpacked((assets / "app.bin").read_bytes())


def test_the_conformance_cases_give_flecs_results_on_both_paths(site, tmp_path):
    full = os.environ.get("ECSTEP_CASES")
    (assets,), files = site.folder.glob("assets-*"), bundled(site)
    for name in ("__init__", "conformance", "conformance_on_32_bits", "storage"):
        files[f"{SITE_PACKAGES}/support/{name}.py"] = (TESTS / "support" / f"{name}.py").read_bytes()
    for file in Path(full or TESTS / "engine" / "cases").rglob("*.jsonl*"):
        files[f"cases/{file.name}"] = file.read_bytes()
    for name in [name for name in files if name.startswith("pyodide/")]:
        (tmp_path / Path(name).name).write_bytes(files[name])
    (tmp_path / "files.bin").write_bytes(packed(files, level=1))
    (tmp_path / "driver.mjs").write_text(DRIVER, encoding="utf-8")
    shutil.copy(assets / "site" / "python.js", tmp_path / "python.mjs")
    command = ["node", "driver.mjs", "1" if full else "12"]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    print(result := json.loads(done.stdout))
    assert (result["bits"], result["wrong"]) == (32, [])
    assert result["vectorised"] > result["cases"] / 3 > 10


def test_only_what_the_scenes_use_is_published(site):
    course = {name for name in bundled(site) if name.startswith("course/")}
    assert course == {
        f"course/{name}"
        for name in ("1 fleet #1.py", "2-harbour.json", "4-broken.py", "names.txt", "shipyard.py")
    }
    assert "also published, as a scene uses them: names.txt, shipyard.py." in site.said
    assert "Sailing" not in site.said  # what a scene prints would bury such notes
    for file in filter(Path.is_file, site.folder.rglob("*")):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".bin" else file.read_bytes()
        assert b"a secret draft" not in content, file
        assert str(site.host.parent).encode() not in content, file
    assert b"@codemirror/view" in (site.folder / "licences.txt").read_bytes()


def test_an_engine_that_does_not_start_stops_the_build(site):
    files = {name: one for name, one in bundled(site).items() if "/msgspec/" not in name}
    with pytest.raises(Problem, match=r"does not start in a site's Python: .* 'msgspec'"):
        _compiled(files)
    assert failures_on_site(files, [Feat("basics", {}, 1, False)], 1) == [
        "It hangs the engine, or brings it down."
    ]

"""The docs point only at what exists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCES = (".py", ".h", ".js", ".css", ".html")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_and_paths_exist(page):
    text = page.read_text(encoding="utf-8")
    paths = re.findall(r"`((?:engine|server|static|templates|tests|\.ci)/[\w./-]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
    prose = re.sub(r"`[^`\n]+`", "", text)  # a link in backticks is an example
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), (file, anchor)


def test_the_architecture_names_every_layer_and_the_readme_every_page():
    architecture, readme = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("docs/architecture.md", "README.md")
    )
    layers = [
        path for half in ("engine", "server") for path in (ROOT / half).iterdir() if path.name[0] not in "_."
    ]
    code = [path for path in layers if path.suffix == ".py" or (path / "__init__.py").exists()]
    assert [path.name for path in code if f"`{path.parent.name}/{path.name}" not in architecture] == []
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    folders = ("engine", "server", "static", "templates", "tests")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.*") if file.suffix in SOURCES]
    named = {
        page for file in files for page in re.findall(r"docs/[\w-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert named and [page for page in named if not (ROOT / page).exists()] == []

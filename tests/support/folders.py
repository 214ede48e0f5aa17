"""Where the tests find their files."""

from pathlib import Path

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
CASES = TESTS / "engine" / "cases"
SHARED = ROOT.parent / "shared"  # more cases, which are run too if they lie beside the project

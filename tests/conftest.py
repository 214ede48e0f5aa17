import gc

import httpx
import pytest
from hypothesis import HealthCheck, settings

from support.folders import TESTS
from support.server import serving

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _indexes_of_their_own(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECSTEP_INDEXES", str(tmp_path_factory.mktemp("indexes")))
        yield


def pytest_collection_finish():
    """Each full collection would otherwise visit all tests and modules."""
    gc.freeze()
    gc.set_threshold(10_000)


def pytest_itemcollected(item):
    """Whatever needs a browser, a built site or the full conformance suites is slow without saying so."""
    folders = TESTS / "browser", TESTS / "server" / "site"
    if any(map(item.path.is_relative_to, folders)) or "[full-" in item.name:
        item.add_marker("slow")


def pytest_collection_modifyitems(items):
    """The site's tests are the longest, and one that began last would leave the other cores idle."""
    items.sort(key=lambda item: not item.path.is_relative_to(TESTS / "server" / "site"))


@pytest.fixture(scope="session")
def server():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def get():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client.get

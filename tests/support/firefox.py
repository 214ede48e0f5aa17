"""Drive a stock Firefox through Marionette, Mozilla's own client. Playwright needs a patched build."""

import gc
import os
import shutil
import warnings
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from marionette_driver.marionette import Marionette

from support.browser import READ_SCREEN, WAIT_UNTIL_SETTLED

# With no name lookups and no proxy, Firefox's own services cannot call out. The tests use 127.0.0.1.
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}
# Firefox then aborts rather than connect to another machine.
LOCAL_ONLY = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}


def firefox_path():
    return os.environ.get("ECSTEP_FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    def __init__(self, marionette):
        self.marionette = marionette

    def evaluate(self, function):
        return self.marionette.execute_script(f"return ({function})();", sandbox=None)

    def settled(self):
        self.evaluate(WAIT_UNTIL_SETTLED)
        return SimpleNamespace(**self.evaluate(READ_SCREEN))

    def open(self, url):
        self.marionette.navigate(url)
        return self.settled()

    def press(self, keys):
        self.marionette.actions.sequence("key", "keyboard").send_keys(keys).perform()
        return self.settled()

    def click(self, selector):
        self.marionette.find_element("css selector", selector).click()
        return self.settled()


@contextmanager
def running_firefox(folder):
    # Marionette leaves a socket unclosed each time that it finds Firefox not yet listening.
    with (
        patch.dict(os.environ, LOCAL_ONLY),
        warnings.catch_warnings(action="ignore", category=ResourceWarning),
    ):
        marionette = Marionette(
            port=0,
            app="fxdesktop",
            bin=firefox_path(),
            headless=True,
            prefs={**OFFLINE, "ui.prefersReducedMotion": 1},
            workspace=str(folder),
            gecko_log=str(folder / "firefox.log"),
        )
        gc.collect()
    try:
        marionette.start_session()
        marionette.timeout.script = 120
        marionette.set_window_rect(width=1280, height=800)
        yield Firefox(marionette)
    finally:
        marionette.cleanup()

"""Drive WebKitGTK, which has Safari's engine, through its WebDriver. It has no headless mode."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from selenium.webdriver import ActionChains, WebKitGTK, WebKitGTKOptions, WebKitGTKService
from selenium.webdriver.support.wait import WebDriverWait

from support.browser import READ_SCREEN, WAIT_UNTIL_SETTLED

PATIENCE_SECONDS = 120  # only a failing test waits this long
IS_INSTALLED = all(map(shutil.which, ("WebKitWebDriver", "Xvfb")))
_WITHOUT_GPU = {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "WEBKIT_SKIA_ENABLE_CPU_RENDERING": "1"}
# CI must never pass without these runs.
needs_webkit = pytest.mark.skipif(
    not IS_INSTALLED and not os.environ.get("CI"),
    reason="WebKitWebDriver or Xvfb is not on PATH. Debian has them in webkit2gtk-driver and xvfb.",
)


class WebKit:
    def __init__(self, driver):
        self.driver = driver

    def evaluate(self, function):
        return self.driver.execute_script(f"return ({function})();")

    def wait_for(self, function):
        return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.1).until(lambda _: self.evaluate(function))

    def settled(self):
        self.evaluate(WAIT_UNTIL_SETTLED)
        return SimpleNamespace(**self.evaluate(READ_SCREEN))

    def open(self, url):
        self.driver.get(url)
        return self.settled()

    def press(self, keys):
        ActionChains(self.driver).send_keys(keys).perform()
        return self.settled()

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()
        return self.settled()


@contextmanager
def _display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@contextmanager
def running_webkit(folder):
    assert IS_INSTALLED, "WebKitWebDriver or Xvfb is not installed."
    homes = {f"XDG_{kind}_HOME": str(folder) for kind in ("CACHE", "CONFIG", "DATA")}
    with _display() as display:
        environment = os.environ | homes | _WITHOUT_GPU | {"DISPLAY": display, "GDK_BACKEND": "x11"}
        service = WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment)
        with WebKitGTK(WebKitGTKOptions(), service) as driver:
            driver.set_script_timeout(PATIENCE_SECONDS)
            driver.set_window_size(1280, 800)
            yield WebKit(driver)

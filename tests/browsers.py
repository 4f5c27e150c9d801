"""The system's Firefox and WebKit, for tests of playback. Playwright drives only its own builds of them."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

# Beyond updates, telemetry and safe browsing, which geckodriver turns off.
QUIET_FIREFOX = {
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Tab:
    """A signed-in page, with the few of Playwright's methods that these tests need."""

    def __init__(self, driver, base_url, cookie):
        self._driver, self._base_url = driver, base_url
        driver.set_script_timeout(120)
        self.goto("/")
        driver.add_cookie(cookie)

    def goto(self, path):
        self._driver.get(self._base_url + path)

    def evaluate(self, function, argument=None):
        return self._driver.execute_script(f"return ({function})(arguments[0])", argument)

    def wait_for(self, function):
        WebDriverWait(self._driver, 20, 0.05).until(lambda _: self.evaluate(function), function)

    def press(self, key):
        webdriver.ActionChains(self._driver).send_keys(key).perform()


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr")
    options.add_argument("--headless")
    for name, value in QUIET_FIREFOX.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


@contextmanager
def webkit():
    program = _program("WebKitWebDriver")
    with _display() as display:
        service = webdriver.WebKitGTKService(program, env={**os.environ, "DISPLAY": display})
        with webdriver.WebKitGTK(service=service) as driver:
            yield driver


OTHER_BROWSERS = {"firefox": firefox, "webkit": webkit}


@contextmanager
def _display():
    """WebKit has no headless mode."""
    with subprocess.Popen([_program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def _program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH. scripts/test installs it where it can.")

"""Headless Chromium for tests of the pages, driven over ChromeDriver's WebDriver protocol on loopback.

@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened
"""

import base64
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self, http, session):
        self._http, self._session = http, session

    def open(self, path, width=1200, height=900, dark=False, media="screen"):
        """Forgets the errors and requests of earlier pages."""
        self.devtools(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.devtools("Emulation.setEmulatedMedia", media=media, features=[scheme])
        self._post("url", url="about:blank")
        self.errors()
        self.requests()
        self._post("url", url=path.resolve().as_uri())

    def run(self, script, *arguments):
        """The body of a function, which the page's content security policy does not bind."""
        return self._post("execute/sync", script=script, args=arguments)

    def until(self, script):
        """Waits for the script to return something true, since the page gets some events only with its next frame."""
        polling = f"const poll = () => (() => {{ {script} }})() ? arguments[0]() : setTimeout(poll, 10); poll()"
        self._post("execute/async", script=polling, args=[])

    def text(self, selector="body"):
        return self.run("return document.querySelector(arguments[0]).innerText", selector)

    def overflow(self):
        """By how many pixels the page is wider than the window."""
        return self.run("const page = document.documentElement; return page.scrollWidth - page.clientWidth")

    def errors(self):
        """What the console has shown since the last call, breaches of the security policy included."""
        return [entry["message"] for entry in self._post("se/log", type="browser")]

    def requests(self):
        """The addresses asked for since the last call, the page's own included."""
        events = (json.loads(entry["message"])["message"] for entry in self._post("se/log", type="performance"))
        asked = (each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent")
        return [address for address in asked if not address.startswith("data:")]

    def centre(self, selector):
        """Scrolls the element into view, and says where it is."""
        return self.run(
            """const element = document.querySelector(arguments[0]);
            element.scrollIntoView({block: "center"});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2]""",
            selector,
        )

    def mouse(self, event, x, y, **details):
        """`event` is mouseMoved, mousePressed, mouseReleased or mouseWheel."""
        self.devtools("Input.dispatchMouseEvent", type=event, x=x, y=y, **details)

    def click(self, selector):
        x, y = self.centre(selector)
        for event in ("mousePressed", "mouseReleased"):
            self.mouse(event, x, y, button="left", clickCount=1)

    def screenshot(self, path, selector="body"):
        clip = self.run(
            """const box = document.querySelector(arguments[0]).getBoundingClientRect();
            return {x: box.x + scrollX, y: box.y + scrollY, width: box.width, height: box.height, scale: 1}""",
            selector,
        )
        picture = self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))

    def devtools(self, command, **parameters):
        return self._post("goog/cdp/execute", cmd=command, params=parameters)

    def _post(self, command, **body):
        return _value(self._http.post(f"/session/{self._session}/{command}", json=body))


@contextmanager
def chromium():
    """Skips the test where there is no browser. The environment variable CHROMIUM may name one."""
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    binary = next(filter(None, map(shutil.which, filter(None, names))), None)
    if not binary or not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromedriver on the PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses root
    capabilities = {
        "goog:chromeOptions": {"binary": binary, "args": FLAGS + ["--no-sandbox"] * as_root},
        "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
    }
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            port = next(found[1] for line in driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http:
                session = _value(http.post("/session", json={"capabilities": {"alwaysMatch": capabilities}}))
                try:
                    yield Browser(http, session["sessionId"])
                finally:
                    http.delete(f"/session/{session['sessionId']}")
        finally:
            driver.terminate()


def _value(response):
    value = response.json()["value"]
    assert response.is_success, value["message"]
    return value

"""Headless Chromium and Firefox for tests of the pages, driven over WebDriver BiDi on loopback."""

import base64
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

PATIENCE = 60  # seconds
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
    "--hide-scrollbars",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "general.smoothScroll": False,
    "ui.useOverlayScrollbars": 1,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.always_ask_before_handling_new_types": False,
    "browser.download.viewableInternally.enabledTypes": "",
    "layout.css.prefers-color-scheme.content-override": 0,  # dark
}
KEYS = {
    "Tab": 0x04,
    "Enter": 0x07,
    "Control": 0x09,
    "Escape": 0x0C,
    "End": 0x10,
    "Left": 0x12,
    "Right": 0x14,
    "Down": 0x15,
}
# Firefox does not log a breach of the policy where a driver can read it.
BREACHES = "() => addEventListener('securitypolicyviolation', (event) => console.error('Content Security Policy'))"


class Browser:
    def __init__(self, name, socket, downloads):
        self.name, self._socket, self._downloads = name, socket, downloads
        self._numbers, self._events = itertools.count(1), []
        if name == "firefox":
            self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]
        self._send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])
        self._send("script.addPreloadScript", functionDeclaration=BREACHES)

    def open(self, path, width=1200, height=900, dark=False, media="screen"):
        """Forgets the errors and requests of earlier pages. Firefox is always dark, and on a screen."""
        self._ask("browsingContext.navigate", url="about:blank", wait="complete")
        self.resize(width, height)
        if self.name == "chromium":
            session = self._ask("goog:cdp.getSession")["session"]
            setting = {
                "media": media,
                "features": [{"name": "prefers-color-scheme", "value": "dark" * dark or "light"}],
            }
            self._send("goog:cdp.sendCommand", method="Emulation.setEmulatedMedia", params=setting, session=session)
        self._events.clear()
        self._ask("browsingContext.navigate", url=path.resolve().as_uri(), wait="complete")

    def resize(self, width, height=900):
        self._ask("browsingContext.setViewport", viewport={"width": width, "height": height})

    def run(self, script, *arguments):
        """The body of an async function, which the page's content security policy does not bind. It has $ and $$."""
        code = (
            "async () => { const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"
            f"return JSON.stringify(await (async function () {{ {script} }})(...{json.dumps(arguments)}) ?? null) }}"
        )
        answer = self._send(
            "script.callFunction", functionDeclaration=code, awaitPromise=True, target={"context": self._context}
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def until(self, condition):
        """Waits for an expression to be true, since the page gets some events only with its next frame."""
        self.run(
            f"""for (const start = Date.now(); !({condition}); await new Promise((go) => setTimeout(go, 10)))
                if (Date.now() - start > {PATIENCE * 250}) throw new Error("never true: " + arguments[0])""",
            condition,
        )

    def text(self, selector="body"):
        return " ".join(self.run("return $(arguments[0]).innerText", selector).split())

    def overflow(self):
        """By how many pixels the page is wider than the window."""
        return self.run("const page = document.documentElement; return page.scrollWidth - page.clientWidth")

    def errors(self):
        """What the console has shown, breaches of the security policy included."""
        return [event["text"] for event in self._heard("log.entryAdded")]

    def requests(self):
        """The addresses asked for, but for the page itself and what it holds."""
        asked = (event["request"]["url"] for event in self._heard("network.beforeRequestSent"))
        page = self.run("return location.href.split('#')[0]")
        return [address for address in asked if not address.startswith(("data:", "blob:", "about:", page))]

    def centre(self, selector):
        """Scrolls the element into view, and says where it is."""
        return self.run(
            """const element = $(arguments[0]);
            element.scrollIntoView({block: "center", inline: "nearest"});
            await new Promise(requestAnimationFrame);
            const box = element.getBoundingClientRect();
            return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)]""",
            selector,
        )

    def hover(self, selector):
        self._act(_pointer("mouse", [self.centre(selector)], press=False))

    def click(self, selector, by="mouse"):
        """`by` may also be touch."""
        self._act(_pointer(by, [self.centre(selector)]))

    def drag(self, *ways, by="mouse"):
        """Each way is a list of places, for a pointer of its own."""
        self._act(*(_pointer(by, way, name=str(at)) for at, way in enumerate(ways)))

    def wheel(self, selector, down, control=False):
        x, y = self.centre(selector)
        key, turn = chr(0xE000 + KEYS["Control"]), {"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": down}
        held = [{"type": "keyDown", "value": key}, {"type": "pause"}, {"type": "keyUp", "value": key}] * control
        self._act(
            {"type": "key", "id": "keys", "actions": held},
            {"type": "wheel", "id": "wheel", "actions": [{"type": "pause"}, turn]},
        )

    def press(self, *keys):
        """Each is a name in KEYS, or text to type."""
        letters = "".join(chr(0xE000 + KEYS[key]) if key in KEYS else key for key in keys)
        strokes = [{"type": kind, "value": letter} for letter in letters for kind in ("keyDown", "keyUp")]
        self._act({"type": "key", "id": "keys", "actions": strokes})

    def paste(self, selector, text):
        script = (
            "const box = $(arguments[0]); box.focus(); box.value = arguments[1]; box.dispatchEvent(new Event('input'))"
        )
        self.run(script, selector, text)

    def download(self, selector):
        """Clicks, and gives the name and the content of the file that the browser then saves."""
        for earlier in self._downloads.iterdir():
            earlier.unlink()
        self.click(selector)
        for _ in range(100 * PATIENCE):
            files = list(self._downloads.iterdir())
            if len(files) == 1 and files[0].suffix in (".svg", ".csv", ".txt", ".bib") and files[0].stat().st_size:
                return files[0].name, files[0].read_bytes()
            time.sleep(0.01)
        raise AssertionError(f"{selector} saved nothing")

    def screenshot(self, selector=None):
        """A PNG of the element, or of the window."""
        if selector is None:
            return base64.b64decode(self._ask("browsingContext.captureScreenshot")["data"])
        box = self.run(
            """const box = $(arguments[0]).getBoundingClientRect();
            return {type: "box", x: box.x + scrollX, y: box.y + scrollY, width: box.width, height: box.height}""",
            selector,
        )
        return base64.b64decode(self._ask("browsingContext.captureScreenshot", origin="document", clip=box)["data"])

    def _act(self, *sources):
        self._ask("input.performActions", actions=sources)

    def _heard(self, method):
        self.run("")
        return [event["params"] for event in self._events if event["method"] == method]

    def _ask(self, command, /, **parameters):
        return self._send(command, context=self._context, **parameters)

    def _send(self, command, /, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": command, "params": parameters}))
        while (message := json.loads(self._socket.recv(PATIENCE))).get("id") != number:
            self._events += [message] * (message["type"] == "event")
        assert message["type"] == "success", message["message"]
        return message["result"]


def _pointer(kind, way, press=True, name=""):
    first, *rest = ({"type": "pointerMove", "x": x, "y": y} for x, y in way)
    pressing = [{"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
    return {
        "type": "pointer",
        "id": kind + name,
        "parameters": {"pointerType": kind},
        "actions": [first, *pressing * press],
    }


@contextmanager
def chromium():
    """Skips the test where there is no browser. The environment variable CHROMIUM may name one."""
    binary = _found(os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    if not binary or not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromedriver on the PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses root
    with (
        tempfile.TemporaryDirectory() as downloads,
        _started(["chromedriver", "--port=0"], "successfully on port ") as port,
    ):
        saving = {
            "download.default_directory": downloads,
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        options = {"binary": binary, "args": FLAGS + ["--no-sandbox"] * as_root, "prefs": saving}
        wanted = {"capabilities": {"alwaysMatch": {"goog:chromeOptions": options, "webSocketUrl": True}}}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False) as http:
            session = http.post("/session", json=wanted).raise_for_status().json()["value"]["sessionId"]
            try:
                with connect(
                    f"ws://127.0.0.1:{port}/session/{session}", max_size=None, proxy=None, ping_interval=None
                ) as socket:
                    yield Browser("chromium", socket, Path(downloads))
            finally:
                http.delete(f"/session/{session}")


@contextmanager
def firefox():
    """Skips the test where there is none. The environment variable FIREFOX may name one."""
    if not (binary := _found(os.environ.get("FIREFOX"), "firefox-esr", "firefox")):
        pytest.skip("needs firefox on the PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        (downloads := Path(home, "saved")).mkdir()
        (profile := Path(home, "profile")).mkdir()
        chosen = PREFERENCES | {"browser.download.dir": str(downloads)}
        (profile / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in chosen.items()))
        command = [
            binary,
            "--headless",
            "--no-remote",
            "--profile",
            profile,
            "--remote-debugging-port=0",
            "about:blank",
        ]
        with (
            _started(command, "listening on ws://127.0.0.1:", os.environ | {"HOME": home}) as port,
            connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None, ping_interval=None) as socket,
        ):
            yield Browser("firefox", socket, downloads)


def _found(*names):
    return next(filter(None, map(shutil.which, filter(None, names))), None)


@contextmanager
def _started(command, before_port, environment=None):
    """Gives the port that the program says it listens on. Its output goes to a file, which cannot fill up."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as program,
    ):
        try:
            for _ in range(20 * PATIENCE):
                said = Path(log.name).read_text(errors="replace")
                if (found := re.search(re.escape(before_port) + r"(\d+)\D", said)) or program.poll() is not None:
                    break
                time.sleep(0.05)
            assert found, said
            yield found[1]
        finally:
            program.terminate()


BROWSERS = [pytest.param(chromium, id="chromium"), pytest.param(firefox, id="firefox", marks=pytest.mark.slow)]

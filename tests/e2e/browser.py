"""A headless Chromium, steered over a pair of pipes by its DevTools protocol."""

import base64
import json
import os
import select
import shutil
import subprocess

from harness import TIMEOUT

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
           --disable-component-update --disable-dev-shm-usage --hide-scrollbars --remote-debugging-pipe""".split()
CONTROL = 2


class Browser:
    def __init__(self, folder, width=1280, height=900, scale=1):
        flags = FLAGS + [f"--user-data-dir={folder}/profile"] + ["--no-sandbox"] * (os.geteuid() == 0)
        # It wants the pipes as descriptors 3 and 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", shutil.which("chromium") or "chromium", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        )
        self.pending, self.events, self.last_id, self.session = b"", [], 0, {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(width, height, scale)

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        finally:
            self.process.kill()

    def _receive(self):
        while b"\0" not in self.pending:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium does not answer"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended; is it installed?"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def resize(self, width, height, scale=1):
        self.send(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=False
        )

    def prefer(self, scheme):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        # The page hears of it some frames later, and acts on it in the frame after that.
        assert any(self.value(f"matchMedia('(prefers-color-scheme: {scheme})').matches") for _ in range(100))

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def value(self, expression):
        """After the next frame, so that all input has had its effect."""
        expression = f"new Promise(requestAnimationFrame).then(() => ({expression}))"
        reply = self.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((each) => each.textContent)")

    def box(self, selector):
        """Scrolls to the element, and tells where it then is."""
        element = f"document.querySelector({json.dumps(selector)})"
        return self.value(f"{element}.scrollIntoView({{block: 'nearest'}}), {element}.getBoundingClientRect().toJSON()")

    def mouse(self, kind, x, y, **params):
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **params)

    def drag(self, x, y, to_x):
        self.mouse("Pressed", x, y, button="left", clickCount=1)
        self.mouse("Moved", to_x, y, button="left", buttons=1)
        self.mouse("Released", to_x, y, button="left", clickCount=1)

    def click(self, selector):
        box = self.box(selector)
        x = box["x"] + box["width"] / 2
        self.drag(x, box["y"] + box["height"] / 2, x)

    def press(self, *keys):
        for key in keys:
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key)

    def complaints(self):
        """All that has reached the console, and any dialog."""
        self.value("0")
        return self.seen(
            "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"
        )

    def requests(self):
        urls = (each["request"]["url"] for each in self.seen("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    def screenshot(self):
        self.value("0")
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])

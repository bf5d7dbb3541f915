"""An ordinary Firefox over its Marionette protocol, since Playwright drives only its own build."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.support.runs import wait_until

_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "fission.autostart": False}


class Firefox:
    """A few methods of Playwright's `Page`."""

    def __init__(self, stream):
        self._stream = stream
        self._read()
        self._ask("NewSession")
        self._ask("SetWindowRect", width=1280, height=900)

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _ask(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._read()
        assert error is None, error
        return result and result.get("value")

    def goto(self, url):
        self._ask("Navigate", url=url)

    def reload(self):
        self._ask("Refresh")

    def evaluate(self, expression):
        return self._ask("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        [element] = self._ask("FindElement", using="css selector", value=selector).values()
        self._ask("ElementClick", id=element)


@contextmanager
def firefox(program, profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    port = profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()

"""Call the review page's routes with no browser. This needs only the standard library."""

import json
import time
from urllib.request import ProxyHandler, Request, build_opener


class PageClient:
    """Talks to the page at the address that `smlentf review` printed, once its library is open."""

    def __init__(self, address):
        self._origin, _, self._token = address.strip().partition("/?")
        self._finished(1)

    def fetch(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            f"{self._origin}/{path}?{self._token}", data, {"Content-Type": "application/json"}
        )
        with build_opener(ProxyHandler({})).open(request) as reply:
            return reply.read()

    def _finished(self, number):
        while "doing" in (state := json.loads(self.fetch(f"work/{number}"))):
            time.sleep(0.05)
        assert "error" not in state, ascii(state)
        return state["result"]

    def call(self, route, **body):
        """Call a route, and wait for any work that it starts."""
        reply = json.loads(self.fetch(f"api/{route}", body))
        return self._finished(reply["work"]) if "work" in reply else reply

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

    def track_keys(self):
        return [each["track"] for each in self.call("browse", count=500)["tracks"]]

    def call(self, route, **body):
        """Call a route, and wait for any work that it starts. A track may be given by its place."""
        if isinstance(body.get("track"), int):
            body["track"] = self.track_keys()[body["track"]]
        if "tracks" in body:
            body["tracks"] = [
                self.track_keys()[t] if isinstance(t, int) else t for t in body["tracks"]
            ]
        reply = json.loads(self.fetch(f"api/{route}", body))
        return self._finished(reply["work"]) if "work" in reply else reply


def planned_rows(call):
    """Return what Apply lists, as `tag --write --dry-run` would: path, field, before and after."""

    def text(words, without):
        return "; ".join(each["text"] for each in words if each["change"] != without)

    return [
        [
            track["path"],
            field["field"],
            text(field["words"], "added"),
            text(field["words"], "removed"),
        ]
        for album in call("changes", number=call("plan")["list"])["albums"]
        for track in album["tracks"]
        for field in track["fields"]
    ]


def apply(call, number):
    return call("apply", number=number, version=call("changes", number=number)["version"])

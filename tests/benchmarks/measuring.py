"""What the benchmarks share."""

import statistics
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psutil

from tests.support.server import PASSWORD, Server

MIB = 1024 * 1024


@contextmanager
def fresh_server():
    with tempfile.TemporaryDirectory(prefix="jobyard-bench-") as directory:
        server = Server(Path(directory) / "home").start()
        try:
            yield server
        finally:
            server.stop()


def signed_in(server, name):
    browser = httpx2.Client(base_url=server.url, trust_env=False, timeout=120)
    browser.get("/sign-in/")
    form = {"login": name, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["jobyard_csrf"]}
    assert browser.post("/sign-in/", data=form).status_code == 302
    return browser


def p95_milliseconds(askers):
    """For each (client, addresses). They take turns, so that a slow spell of the machine hits all alike."""
    samples = [[] for _ in askers]
    for addresses in zip(*(addresses for _, addresses in askers), strict=True):
        for (client, _), address, own in zip(askers, addresses, samples, strict=True):
            start = time.perf_counter()
            reply = client.get(address)
            own.append(1000 * (time.perf_counter() - start))
            assert reply.status_code == 200, (address, reply.status_code)
    return [statistics.quantiles(own, n=20)[-1] for own in samples]


class WorkerMemory:
    """Samples the resident size of each worker process, in MiB."""

    def __init__(self, server):
        children = psutil.Process(server.process.pid).children()
        self._before = {child: child.memory_info().rss for child in children if child.children()}
        self._peaks = dict(self._before)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.peak = max(self._peaks.values()) / MIB
        self.growth = max(self._peaks[worker] - before for worker, before in self._before.items()) / MIB

    def _sample(self):
        while not self._done.wait(0.05):
            for worker, peak in self._peaks.items():
                self._peaks[worker] = max(peak, worker.memory_info().rss)

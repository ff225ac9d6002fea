from concurrent.futures import ThreadPoolExecutor

import httpx2

from jobyard.console.live.server import THREADS
from tests.steps.shapes import say, shell
from tests.support.server import gate


def test_wait_answers_when_time_is_up_or_the_run_ends_and_holds_no_thread(server, tmp_path):
    api = server.admin
    api.job("/Http/Wait", shell("s", gate(tmp_path)))
    run = api.submit("/Http/Wait")
    with ThreadPoolExecutor(2 * THREADS) as pool:
        waiters = [pool.submit(api.finish, run) for _ in range(2 * THREADS)]
        assert api.get(f"runs/{run}/?wait=0.3").json()["finished_at"] is None
        assert not any(waiter.done() for waiter in waiters)
        (tmp_path / "open").touch()
        assert {waiter.result()["state"] for waiter in waiters} == {"succeeded"}
    assert api.get(f"runs/{run}/?wait=soon").json()["errors"][0]["field"] == "wait"
    assert api.get(f"runs/{run + 10**6}/?wait=600").status_code == 404


def test_a_chunked_body_is_read_and_an_oversized_one_refused(server):
    server.admin.job("/Http/Chunks", say("a"))
    assert server.admin.post("runs/", content=iter([b'{"target": ', b'"/Http/Chunks"}'])).status_code == 201
    assert server.admin.post("apply/", content=b" " * (16 * 1024 * 1024 + 1)).status_code == 413


def test_it_is_safe_as_it_starts(server):
    with httpx2.Client(base_url=server.url, trust_env=False) as stranger:
        assert stranger.get("/api/v1/runs/").status_code == 401
        assert stranger.get("/healthz", headers={"Host": "evil.example"}).status_code == 400
        page = stranger.get("/", follow_redirects=True)
    assert "Sign in" in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]

"""What values can and cannot do to a URL. Nothing here opens a socket."""

from urllib.parse import parse_qsl, unquote

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobyard.steps.errors import MacroError
from jobyard.steps.language.scope import Scope
from jobyard.steps.library.http.connection import HttpSettings
from jobyard.steps.library.http.url import UrlTemplate, complete, shows_local_host
from jobyard.steps.problems import Invalid, validate
from tests.steps.harness import compile_steps, step


def render(text, x, **written):
    return UrlTemplate(text, written).render(Scope({"x": x, "base": "https://a.test"}))


@given(st.text("/\\.?#&=%@:;2ef é\r\n", max_size=8))
def test_a_value_is_one_segment_or_one_parameter_or_is_refused(value):
    assert parse_qsl(httpx2.URL(render("https://a.test/?q=${x}", value)).query.decode(), True) == [
        ("q", value)
    ]
    try:
        url = httpx2.URL(render("https://a.test/in/${x}/end", value))
    except MacroError:
        assert not value or "." in value
        return
    assert url.host == "a.test"
    assert [unquote(part) for part in url.raw_path.decode().split("/")] == ["", "in", value, "end"]


@pytest.mark.parametrize(
    ("text", "value", "url"),
    [
        ("${x}", "https://b.test/a?b=1", "https://b.test/a?b=1"),
        ("${base}/${x}.json", "a b/c", "https://a.test/a%20b%2Fc.json"),
        ("https://a.test/%{raw(x)}", "../a?b=1", "https://a.test/../a?b=1"),
        ("https://%{identifier(x)}.a.test/", "eu-1", "https://eu-1.a.test/"),
        ("https://a.test:%{identifier(x)}", 8443, "https://a.test:8443"),
        ("https://a.test/a${x}", "", "https://a.test/a"),
    ],
)
def test_values_take_their_place(text, value, url):
    assert render(text, value) == url


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("https://a.test${x}", ".b.test", "could change the URL's host"),
        ("${base}${x}", "@b.test", "could change the URL's host"),
        ("https://%{identifier(x)}.a.test/", "b.test/", "only letters"),
        ("https://a.test/a/${x}", "..", "would bring"),
        ("https://a.test/a/.${x}/b", ".", "would bring"),
        ("https://a.test/a/${x}", "../b", "would bring"),
        ("https://a.test/orders/${x}?force=1", "", "is empty"),
        ("https://a.test/${x}", "a" * 70_000, "at most 65,536"),
    ],
    ids=lambda text: text[:40],
)
def test_a_value_that_would_steer_the_url_is_refused(text, value, cause):
    with pytest.raises(MacroError, match=cause):
        render(text, value)


def test_with_a_connection_a_leading_value_is_not_the_start_of_the_url():
    assert render("${x}/state", "7?a=1", connection="Api") == "7%3Fa%3D1/state"
    with pytest.raises(MacroError, match=r"use raw\(\)"):
        render("${x}", "https://a.test/admin", connection="Api")


@pytest.mark.parametrize(
    ("url", "whole"),
    [("", "/v2?n=1"), ("a", "/v2/a?n=1"), ("/a?b=2#c", "/v2/a?b=2&n=1#c"), ("https://a.test/x", "/x?n=1")],
)
def test_a_url_follows_its_base_and_gains_the_query(url, whole):
    assert complete("https://a.test/v2", url, {"n": 1}) == f"https://a.test{whole}"


def test_a_local_host_is_seen_where_the_text_shows_it():
    local = ["http://localhost/${x}", "HTTP://127.1:80", "http://[::1]/", "http://169.254.0.9/"]
    assert all(map(shows_local_host, [*local, "http://localhost:%{identifier(x)}"]))
    assert not any(
        map(shows_local_host, ["", "/a", "${x}", "http://a.test/", "http://%{identifier(x)}.test"])
    )


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"url": ""}, "Give a `url`"),
        ({"url": "ftp://a.test/"}, "starts with http"),
        ({"url": "https://a.test:port/"}, "host or port"),
        ({"url": "https://me:pw@a.test/"}, "belongs in a connection"),
        ({"body": "a", "json": {}}, "not both"),
        ({"json": '{"a": 1}'}, "one JSON string"),
        ({"headers": {"A b": "c"}}, "not the name of a header"),
        ({"headers": {"Host": "b.test"}}, "sets Host itself"),
        ({"body": "%{callback_url}"}, "`callback: true`"),
        ({"callback": "%{1 > 0}"}, "valid boolean"),
        ({"request_timeout": 0}, "more than 0"),
    ],
)
def test_a_bad_step_is_refused_on_saving(inputs, cause):
    with pytest.raises(Invalid, match=cause):
        compile_steps([step("Call", "http", **{"url": "https://a.test/", **inputs})])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "a.test"}, "starts with http"),
        ({"url": "https://a.test/?key=1"}, "ends with its path"),
        ({"username": "me", "token": "t"}, "not both"),
        ({"password": "p"}, "needs a user name"),
        ({"token": "a\nb"}, "line break"),
    ],
)
def test_a_bad_connection_is_refused(settings, cause):
    with pytest.raises(Invalid, match=cause):
        validate(HttpSettings, {"url": "https://a.test", **settings})

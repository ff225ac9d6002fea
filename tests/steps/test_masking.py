import base64
import json
import shlex
from decimal import Decimal
from itertools import pairwise
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobyard.steps.masking import MASK, Masker

SECRET = "p@ss w/'ö\"rd\\~~~???>>"


def masker(*secrets):
    made = Masker()
    for secret in secrets:
        made.add(secret)
    return made


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        quote(SECRET),
        quote(SECRET, safe=""),
        quote_plus(SECRET),
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        repr(SECRET)[1:-1],
        repr(SECRET.encode())[2:-1],
        shlex.quote(SECRET)[1:-1],
        base64.b64encode(SECRET.encode()).decode(),
        base64.b64encode(SECRET.encode() + b"\n").decode(),
    ],
)
def test_encoded_forms_are_masked(form):
    assert masker(SECRET).text(f"<{form}>") == f"<{MASK}>"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("user", ["ab:", "abc:", "abcd:"])
@pytest.mark.parametrize("after", ["", "&x"])
def test_base64_is_masked_at_every_alignment(encode, user, after):
    before, rest = masker(SECRET).text(encode((user + SECRET + after).encode()).decode()).split(MASK)
    assert len(before) <= 7
    assert len(rest) <= 6


def test_base64_that_is_broken_into_lines_is_masked():
    secret = "".join(map(str, range(80)))
    assert masker(secret).text(base64.encodebytes(f"{secret}\n".encode()).decode()) == f"{MASK}\n"


def test_each_substantial_line_of_a_secret_is_masked():
    hiding = masker("{\n  first-line\n  second-line\n}\n")
    assert hiding.text("{ second-line\r\nfirst-line }") == f"{{ {MASK}\r\n{MASK} }}"


def test_overlapping_secrets_leave_nothing_of_either():
    assert masker("abcdef", "defghi", "cd", "xyxy").text("abcdefghi xyxyxy.") == f"{MASK} {MASK}."


def test_values_are_masked_throughout():
    value = {"k4711": [14711, Decimal("47.11"), b"\xff4711", b"ok", True, None], "ksecret": "a secret"}
    assert masker("4711", "secret", "true").value(value) == {
        f"k{MASK}": [f"1{MASK}", Decimal("47.11"), MASK, b"ok", True, None],
        f"k{MASK} (2)": f"a {MASK}",
    }


def test_without_secrets_nothing_is_copied():
    empty, value = masker("", " \n"), {"a": ["b"]}
    assert not empty
    assert empty.value(value) is value
    assert empty.stream().feed("a \n") == "a \n"


def test_a_stream_holds_back_only_what_could_start_a_secret():
    stream = masker("\nhunter2-and-more\n").stream()
    assert stream.feed("a line\n") == "a line\n"
    assert stream.feed("the hunter2-an") == "the "
    assert stream.feed("t hunt") == "hunter2-ant "
    assert stream.feed("er2-and-more!") == f"{MASK}!"
    assert stream.feed("hun") + stream.close() == "hun"


def test_a_stream_masks_a_secret_that_is_added_later():
    hiding = Masker()
    stream = hiding.stream()
    hiding.add("hunter2")
    assert stream.feed("hunt") + stream.feed("er2.") == f"{MASK}."


@settings(max_examples=300)
@given(st.lists(st.text("ab \n", min_size=1, max_size=14), min_size=1, max_size=3), st.data())
def test_any_chunks_give_the_same_as_the_whole(secrets, data):
    forms = [*secrets, *map(quote, secrets), *(base64.b64encode(each.encode()).decode() for each in secrets)]
    text = "".join(data.draw(st.lists(st.sampled_from(forms) | st.text("ab \n", max_size=5), max_size=8)))
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(text))))), len(text)]
    hiding = masker(*secrets)
    whole = hiding.text(text)
    for chunks in (text, [text[start:end] for start, end in pairwise(cuts)]):
        stream = hiding.stream()
        assert "".join(map(stream.feed, chunks)) + stream.close() == whole
    assert not any(secret.strip() in whole for secret in secrets if secret.strip())

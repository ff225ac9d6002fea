import re
from decimal import Decimal

import pytest

from jobyard.steps import limits
from jobyard.steps.errors import MacroError
from jobyard.steps.language.expressions import Expression
from jobyard.steps.language.macros import (
    Template,
    Variable,
    compile_condition,
    compile_pattern,
    compile_value,
    read_expression,
    split,
)
from jobyard.steps.language.scope import Scope

SCOPE = Scope(
    {"n": 3, "Ids": [1, 2], "flag": True, "word": "false", "trap": "${n} %{n}", "p": Decimal("1.50")}
)


def test_text_splits_into_literals_and_macros():
    assert split("a$${b}%%{c} ${ n }%{ n + 1 }") == ["a${b}%{c} ", Variable("n"), Expression("n + 1")]


def test_an_expression_ends_at_its_own_brace():
    source = r"""{'}': "'{\"}"}"""
    text = "ab%{" + source + "}c}"
    assert read_expression(text, 2) == (Expression(source), len(text) - 2)


@pytest.mark.parametrize(
    ("text", "typed", "expected"),
    [
        ("${N} %{ids} ${flag} ${p}%{null}", False, "3 [1, 2] true 1.50"),
        ("${trap}", False, "${n} %{n}"),
        ("100% of $5 {a} $%{n} %${n}%", False, "100% of $5 {a} $3 %3%"),
        ("%{n}", False, "3"),
        ("=%{ids}", False, [1, 2]),
        ("=${ids}\n", False, [1, 2]),
        (" %{n} ", True, 3),
        ("%{n}%{n}", True, "33"),
        ("=%{n}+1", True, "=3+1"),
        ("=SUM(A1)", False, "=SUM(A1)"),
        ("a %{raw(n)}", False, "a 3"),
        ("", True, ""),
    ],
)
def test_renders(text, typed, expected):
    assert Template(text, typed).render(SCOPE) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a\n ${HOME:-x}",
            "(line 2, column 2). Fields and functions go in %{...}. For a literal '${', write '$${'",
        ),
        ("${row.name}", "$${"),
        ("${1}", "$${"),
        ("%{n", "no closing"),
        ("%{'a}", "quote"),
        ("%{identifier(n)}", "only in a command"),
        pytest.param("%{" + "a" * 5000 + "}", "4,000", id="long expression"),
        pytest.param("a" * (limits.FIELD_CHARACTERS + 1), "at most", id="long field"),
    ],
)
def test_malformed_text_is_refused(text, message):
    with pytest.raises(MacroError, match=re.escape(message)):
        Template(text)


@pytest.mark.parametrize("written", ["${big}" * 17, ["=${big}"] * 17, {"a": [["${big}"] * 9] * 2}], ids=type)
def test_rendered_size_is_limited(written):
    with pytest.raises(MacroError, match="16 MiB"):
        compile_value(written).render(Scope({"big": "a" * limits.MIB}))


def test_nested_values_are_filled_in_but_not_their_keys():
    compiled = compile_value({"${n}": ["%{n}", "=%{n}", 1.5, None, {"b": "${flag}"}]}, typed=True)
    assert compiled.render(SCOPE) == {"${n}": ["3", 3, 1.5, None, {"b": "true"}]}
    assert (compiled.uses.variables, compiled.uses.names) == ({"flag"}, {("n", None)})
    assert not compiled.constant
    assert compile_value({"a": ["$${n}", 1]}).constant


def test_a_value_that_contains_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(MacroError, match="nested at most"):
        compile_value(endless)


@pytest.mark.parametrize(
    ("source", "expected"),
    [("%{n > 2}", True), ("=%{n > 3}", False), (" ${flag} ", True), (False, False), ("True", True)],
)
def test_a_condition_gives_true_or_false(source, expected):
    assert compile_condition(source).render(SCOPE) is expected


@pytest.mark.parametrize("source", ["${word}", "%{n}", "%{null}"])
def test_a_condition_takes_no_other_value_for_true_or_false(source):
    with pytest.raises(MacroError, match="must be true or false"):
        compile_condition(source).render(SCOPE)


@pytest.mark.parametrize("source", ["%{n} > 5", "${n} > 5", "n > 5"])
def test_a_condition_outside_its_braces_is_refused_with_the_fix(source):
    with pytest.raises(MacroError, match=re.escape("%{n > 5}")):
        compile_condition(source)


def test_a_bad_pattern_is_refused_quietly(capfd):
    with pytest.raises(MacroError, match=re.escape("'(a' is not a regular expression: missing )")):
        compile_pattern("(a")
    assert capfd.readouterr().err == ""


def test_a_pattern_does_not_backtrack():
    assert compile_pattern("(a+)+$").search("a" * 10_000 + "b") is None

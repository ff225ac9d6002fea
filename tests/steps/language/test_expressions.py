import contextlib
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobyard.steps import limits
from jobyard.steps.errors import MacroError, MissingValue
from jobyard.steps.language.expressions import Expression
from jobyard.steps.language.scope import Scope
from jobyard.steps.values import CutOff


def evaluate(source, **variables):
    scope = Scope({"i": 3, "ratio": 0.1, "price": Decimal("19.99"), "nothing": None, **variables})
    scope.loop_items["row"] = {"Name": "Ada", "class": "b", "id": 1, "ID": 2, "_x": 5, "ReturnValue": 9}
    scope.results["count"] = {"stdout": "3", "stderr": CutOff("It printed too much.")}
    scope.results["load orders"] = {"rows": [{"n": 1}, {"n": 2}]}
    return Expression(source).evaluate(scope)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (" I * 2 ", 6),
        ("i +\n 1", 4),
        ("ROW.name", "Ada"),
        ("[row.id, row.ID, row._x]", [1, 2, 5]),
        ("row.class", "b"),
        ("Count.ReturnValue.stdout", "3"),
        ("steps.Count.returnvalue['STDOUT']", "3"),
        ("row.ReturnValue", 9),
        ("steps['Load orders'].ReturnValue", {"rows": [{"n": 1}, {"n": 2}]}),
        ("steps['load ORDERS'].rows[-1].n", 2),
        ("'abcdef'[1:i] + 'abc'[::-1]", "bccba"),
        ("[TRUE, False, null]", [True, False, None]),
        ("UPPER('a')", "A"),
        ("1 < i <= 3 and not i == 2", True),
        ("true or absent", True),
        ("false and absent", False),
        ("'big' if i > 2 else absent", "big"),
        ("['d' in row.name, 'name' in row, i not in [1, 2], 'a' in [1, 'a']]", [True] * 4),
        ("[nothing == null, i != null, row.name == null]", [True, True, False]),
        ("0.1 + 0.2 == 0.3 and ratio == 0.1 and [ratio] == [0.10]", True),
        ("price + ratio", Decimal("20.09")),
        ("0.12345678901234567890123", Decimal("0.12345678901234567890123")),
        ("6 / 3", 2),
        ("7 / 2", Decimal("3.5")),
        ("2 / 3", Decimal("0." + "6" * 27 + "7")),
        ("[-7 // 2, -7 % 2, -7.5 // 2, -7.5 % 2]", [-4, 1, -4, Decimal("0.5")]),
        ("text(-1 * 0.0)", "0.0"),
        ("007", 7),
        (r"'a\tb\'\d\u00e9' + r'\n'", "a\tb'\\dé\\n"),
        ("'.x 1.5 # é' + text(2.5)", ".x 1.5 # é2.5"),
        ("default(absent.a[0], 1) + default(row.absent, 1) + default(nothing.a, 1) + default([][0], 1)", 4),
        ("[default(0, absent), default(false, absent), default('', 'x')]", [0, False, "x"]),
        ("[exists(steps.Skipped.rows), exists(nothing), exists(row.name)]", [False, False, True]),
    ],
)
def test_evaluates(source, expected):
    value = evaluate(source)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Count.stdout > 2", "number() or text()"),
        ("Count.stdout == 3", "number() or text()"),
        ("Count.stdout + 1", "number() or text()"),
        ("Count.stdout in [2, 3]", "number() or text()"),
        ("[Count.stdout] != [3]", "number() or text()"),
        ("Count.stdout * 2", "number()"),
        ("'%s' % 'a'", "must be a number"),
        ("true + 1", "Cannot add true and a number"),
        ("true == 1", "Cannot compare"),
        ("nothing < 1", "default()"),
        ("'false' and true", "must be true or false, not the text 'false'"),
        ("false or 'false'", "must be true or false"),
        ("not 0", "must be true or false"),
        ("1 if 'false' else 2", "must be true or false"),
        ("1 / 0", "divide by zero"),
        ("0.0 % 0.0", "divide by zero"),
        ("1e99 * 10", "100 digits"),
        (f"{'9' * 100} + 1", "100 digits"),
        ("row.nmae", "Did you mean 'Name'?"),
        ("row.Id", "could be the field 'id' or 'ID'"),
        ("Count.stdout.total", "from_json()"),
        ("steps['Load orders'].rows.n", "column()"),
        ("[1][true]", "must be a number"),
        ("[1][0.5]", "whole number"),
        ("[1][::0]", "cannot be 0"),
        ("Count.stderr", "It printed too much."),
        ("default(Count.stderr, '')", "It printed too much."),
        ("to_json(Count)", "It printed too much."),
        ("default(1 / 0, 1)", "divide by zero"),
        ("row.__class__", "There is no field"),
    ],
)
def test_fails_rather_than_guess(source, message):
    with pytest.raises(MacroError, match=re.escape(message)):
        evaluate(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "empty"),
        ("2 ** 9", "no '**'"),
        ("1 << 9", "no '<<'"),
        ("f'{i}'", "not a complete expression"),
        ("i # note", "no '#'"),
        ("name.upper()", "no methods"),
        ("[x for x in y]", "no loops"),
        ("max(*x)", "unpacking"),
        ("lambda: 1", "function definitions"),
        ("i = 2", "=="),
        ("a && b", "'and'"),
        ("a is null", "=="),
        ("${i} + 1", "name alone"),
        ("i in (1, 2)", "square brackets"),
        ("['a' 'b']", "comma"),
        ("{'a': 1, 'a': 2}", "each once"),
        ("uper(x)", "Did you mean 'upper'?"),
        ("len(x)", "Did you mean 'length'?"),
        ("round(1, 2, 3)", "round(number, places?) cannot take 3 arguments"),
        ("raw(x) + 'a'", "whole expression"),
        ("identifier(x)[0]", "whole expression"),
        ("raw(raw(x))", "whole expression"),
        ("steps[name]", "written out"),
        ("steps", "written out"),
        ("1e999999999", "100 digits"),
        pytest.param("-" * 3000 + "1", "deep", id="signs"),
        pytest.param("1" + "+1" * 1900, "deep", id="sum"),
        pytest.param("a" + ".a" * 1900, "deep", id="fields"),
        pytest.param("a" * 4001, "4,000 characters", id="long"),
    ],
)
def test_is_refused_when_parsed(source, message):
    with pytest.raises(MacroError, match=re.escape(message)):
        Expression(source)


def test_knows_every_name_that_it_uses():
    uses = Expression(
        "[A.ReturnValue.x.y, B['k'], C[d].e, upper(F), G.ReturnValue, true, steps['H i'].rows[j], steps.K]"
    ).uses
    assert uses.names == {("A", "x"), ("B", "k"), *((name, None) for name in "CdFGj")}
    assert uses.steps == {("H i", "rows"), ("K", None)}


def test_an_outermost_raw_or_identifier_marks_a_splice():
    assert [Expression(each).splice for each in ("RAW(i)", "identifier(i)", "i")] == [
        "raw",
        "identifier",
        None,
    ]
    assert evaluate("raw(i + 1)") == 4


def test_a_missing_value_stays_recognisable_and_names_its_expression():
    with pytest.raises(MissingValue, match=re.escape("%{row.age}: There is no field 'age'.")):
        evaluate("row.age")


def test_messages_quote_a_value_whole_or_not_at_all():
    with pytest.raises(MacroError, match=re.escape("a'b\\c\n")):
        evaluate("number(x)", x="a'b\\c\n")
    with pytest.raises(MacroError) as refusal:
        evaluate("number(x)", x="hunter2" * 100)
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "start"), [("x + x", "é"), ("[x, x]", 1), ("{'a': x, 'b': x}", 1), ("x + x", ["a" * 1000])]
)
def test_a_value_that_doubles_in_a_loop_meets_the_size_limit(source, start):
    with pytest.raises(MacroError, match="16 MiB"):
        for _ in range(24):
            start = evaluate(source, x=start)


def test_nesting_is_limited():
    value = 1
    for _ in range(limits.VALUE_NESTING):
        value = evaluate("[x]", x=value)
    with pytest.raises(MacroError, match="nested at most"):
        evaluate("[x]", x=value)


@pytest.mark.parametrize("source", ["replace(x, 'a', x)", "pad('', 1e12)", "join([1, 2, 3, 4], x)", "x + x"])
def test_size_is_checked_before_the_memory_is_spent(source):
    large = "a" * (9 * limits.MIB)
    tracemalloc.start()
    try:
        with pytest.raises(MacroError, match="16 MiB"):
            evaluate(source, x=large)
        assert tracemalloc.get_traced_memory()[1] < limits.MIB
    finally:
        tracemalloc.stop()


def test_the_values_built_along_the_way_are_limited():
    with pytest.raises(MacroError, match="128 MiB"):
        evaluate("upper(" * 20 + "x" + ")" * 20, x="a" * (9 * limits.MIB))


def test_a_look_up_does_not_walk_the_value():
    endless = {"name": "a"}
    endless["self"] = [endless]
    assert evaluate("x.self[0]", x=endless) is endless


def test_threads_share_an_expression():
    expression = Expression("sum([i, i * 2, default(absent, i)])")
    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(lambda i: expression.evaluate(Scope({"i": i})), range(2000)))
    assert totals == [4 * i for i in range(2000)]


OPERANDS = st.sampled_from(
    [
        "i",
        "ratio",
        "nothing",
        "row",
        "Count",
        "true",
        "0",
        "-1.5",
        "1e99",
        "1e-399",
        "'a'",
        "''",
        "[1]",
        "nan",
    ]
)
FORMS = [f"({{}} {sign} {{}})" for sign in ["+", "-", "*", "/", "//", "%", "==", "<", "in", "and"]]
SOURCES = st.recursive(
    OPERANDS,
    lambda inner: st.builds(
        str.format, st.sampled_from([*FORMS, "{}[{}]", "{}[{}:]", "[{}, -{}]"]), inner, inner
    ),
    max_leaves=4,
)


@settings(max_examples=500)
@given(SOURCES | st.text("ai1.e'\"\\()[]{},:+-*<= \n\0²é", max_size=12))
def test_nothing_but_a_macro_error_escapes(source):
    with contextlib.suppress(MacroError):
        assert not isinstance(evaluate(source, nan=float("nan")), tuple | slice | CutOff)

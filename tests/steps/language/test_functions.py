import contextlib
import itertools
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from jobyard.steps import values
from jobyard.steps.errors import MacroError
from jobyard.steps.language.expressions import Expression
from jobyard.steps.language.functions import FUNCTIONS
from jobyard.steps.language.scope import Scope

MANUAL = Path(__file__).parents[3] / "docs" / "expressions.md"


def evaluate(source, zone="Europe/London", **variables):
    return Expression(source).evaluate(Scope(variables, ZoneInfo(zone)))


@pytest.mark.parametrize(
    "function", [each for each in FUNCTIONS.values() if each.result], ids=lambda f: f.name
)
def test_the_example_gives_its_stated_result(function):
    assert f"{function.name}(" in function.example
    assert repr(evaluate(function.example)) == repr(evaluate(function.result))


def reference():
    lines = []
    for category in sorted({function.category for function in FUNCTIONS.values()}):
        lines += ["", f"### {category}", "", "| Function | Gives | Example |", "|---|---|---|"]
        for each in FUNCTIONS.values():
            if each.category == category:
                example = f"`{each.example}` is `{each.result}`" if each.result else ""
                lines.append(f"| `{each.signature}` | {each.description} | {example} |")
    return "\n".join(lines) + "\n"


def test_the_manual_ends_with_the_table_of_functions():
    manual = MANUAL.read_text()
    assert manual[manual.index("\n### ") :] == reference()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("add_days('2026-03-28T12:00:00', 1)", "2026-03-29T12:00:00"),
        ("add_hours('2026-03-29', 2)", "2026-03-29T03:00:00+01:00"),
        ("hours_between('2026-03-29', '2026-03-30')", 23),
        ("add_months('2024-03-31', -1)", "2024-02-29"),
        ("days_between('2026-03-02T00:01', '20260301')", -1),
        ("parse_date('1.2.26 14:05 +0200', '%d.%m.%y %H:%M %z')", "2026-02-01T14:05:00+02:00"),
        ("format_date('2027-01-01', '%G-W%V %a 100%%')", "2026-W53 Fri 100%"),
        ("add_business_days('2026-04-07', -1, 'gb-eng')", "2026-04-02"),
        ("add_business_days('2026-04-04', 1)", "2026-04-06"),
        ("add_business_days('2026-12-31', 1, 'US')", "2027-01-04"),
        ("is_business_day('2021-12-31', 'US')", False),
        ("is_business_day('2026-04-03T10:00', 'NYSE')", False),
        ("is_business_day('2026-02-08', 'IL')", True),
        ("last_business_day('2026-08-10', 'GB-ENG')", "2026-08-28"),
        ("business_days_between('2026-04-10', '2026-04-02', 'GB-ENG')", -4),
        ("[round(2.5), round(-2.5), round(1250, -2)]", [3, -3, 1300]),
        ("text(round(2, 2)) + ' ' + text(round(-0.001, 2))", "2.00 0.00"),
        ("number('-1.50')", Decimal("-1.50")),
        ("max('2026-01-02', '2025-12-31')", "2026-01-02"),
        ("pad(-7, 4, '0')", "-007"),
        ("[split('', ','), lines(''), split(' a  b ')]", [[], [], ["a", "b"]]),
        (r"lines('a\r\n\r\nb')", ["a", "", "b"]),
        ("extract('none', '[0-9]+')", None),
        ("sort([{'n': 2}, {'n': 1.5}], 'N')", [{"n": Decimal("1.5")}, {"n": 2}]),
        ("length(unique([1, 1.0, true, '1']))", 3),
        ("merge({'Name': 1}, {'name': 2})", {"Name": 2}),
        (
            "to_json(from_json('[0.12345678901234567890123, null, \"é\"]'))",
            '[0.12345678901234567890123, null, "é"]',
        ),
        ("join_path('/', 'a/', 'b..c')", "/a/b..c"),
    ],
)
def test_gives(source, expected):
    assert evaluate(source) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("add_days('31/03/2026', 1)", "parse_date()"),
        (
            "add_days('2026-03-31', '1')",
            "'days' must be a number, not the text '1'. Convert it with number()",
        ),
        ("add_days('2026-03-31', 1e20)", "years 1 to 9999"),
        ("add_years('2026-03-31', 9000)", "years 1 to 9999"),
        ("format_date('2026-03-31', 'yyyy-MM-dd')", "not a date format"),
        ("format_date('2026-03-31', '%999999999Y')", "not a date format"),
        ("parse_date('31/03', '%d/%m')", "needs a year"),
        ("parse_date('2026-02-30', '%Y-%m-%d')", "Cannot read the text '2026-02-30'"),
        ("to_timezone('2026-03-31', 'Europe')", "not a time zone"),
        ("is_business_day('2026-03-31', 'Narnia')", "not a holiday calendar"),
        ("is_business_day('2026-03-31', 'GB-XX')", "ENG, NIR"),
        ("is_business_day('2226-03-31', 'US')", "covers only the years"),
        ("add_business_days('2026-03-31', 1e9)", "at most 10,000"),
        ("nth_business_day('2026-02-01', 21)", "it has 20"),
        ("number('1,000')", "Cannot read"),
        ("number('NaN')", "Cannot read"),
        ("boolean('maybe')", "Cannot read"),
        ("sum(['1'])", "number()"),
        ("max(1, '2')", "number() or text()"),
        ("matches('a', '(?=a)')", "no look-around"),
        ("from_json('{')", "line 1, column 2"),
        (r"""from_json('["\ud800"]')""", "UTF-8"),
        ("from_json('NaN')", "not JSON"),
        ("from_json('1e999999999')", "100 digits"),
        ("from_json(pad('', 65, '[') + pad('', 65, ']'))", "nested at most"),
        ("from_json(pad('', 100000, '['))", "nested at most"),
        ("split(pad('', 5e6, ','), ',')", "16 MiB"),
        ("from_base64('a*b')", "not base64"),
        ("from_base64('/w==')", "UTF-8"),
        ("join_path('/in', 'a/../../b')", "below the directory"),
        ("join_path('/in', '/etc')", "below the directory"),
    ],
)
def test_refuses(source, message):
    with pytest.raises(MacroError, match=re.escape(message)):
        evaluate(source)


def test_the_clock_is_read_in_the_time_zone_of_the_run():
    before = datetime.now(UTC).replace(microsecond=0)
    now = datetime.fromisoformat(evaluate("now()", "Pacific/Kiritimati"))
    assert before <= now <= datetime.now(UTC)
    assert now.utcoffset() == timedelta(hours=14)
    assert evaluate("today()", "Pacific/Pago_Pago") < evaluate("today()", "Pacific/Kiritimati")


AWKWARD = [
    *(None, True, 0, -1, 10**99, float("inf"), 1e300, Decimal("1.5"), b"\xff"),
    *("", "\0", "\ud800", "%Y%Y", "9999-12-31", "0001-01-01T00:00+14:00"),
    *([], [1, None], [{"": values.CutOff("Too large.")}], {"a": 1}),
]


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=lambda f: f.name)
def test_any_arguments_give_a_value_or_a_macro_error(function):
    scope = Scope({})
    for count in filter(function.accepts, range(4)):
        expression = Expression(f"{function.name}({', '.join('abc'[:count])})")
        for arguments in itertools.product(AWKWARD, repeat=count):
            scope.values = dict(zip("abc", arguments, strict=False))
            with contextlib.suppress(MacroError):
                result = expression.evaluate(scope)
                assert isinstance(result, None | int | float | Decimal | str | bytes | list | dict)

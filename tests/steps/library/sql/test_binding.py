import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jobyard.steps.problems import Invalid
from tests.steps.harness import compile_steps
from tests.steps.library.sql.database import sql_step

AWKWARD = [
    "'",
    '"',
    "\\",
    "%",
    "%s",
    "%(a)s",
    "?",
    ":a",
    "$1",
    "$$",
    ";",
    "--",
    "/*",
    "${x}",
    "%{x}",
    "\n",
    "\0",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), max_size=8).map("".join)


def test_any_text_arrives_unchanged(database):
    database.result("CREATE TABLE t (n int, bare text, whole text, inside text)")

    @settings(max_examples=15)
    @given(st.lists(texts, min_size=1, max_size=20))
    @example([*AWKWARD, "", "'; DROP TABLE t; --", "\\'", "¥'", "😀 "])
    def check(values):
        if database.backend == "postgresql":
            values = [value.replace("\0", "") for value in values]
        inserts = "".join(
            f"INSERT INTO t VALUES ({n}, %{{v[{n}]}}, '%{{v[{n}]}}', 'it''s %{{v[{n}]}}%');"
            for n in range(len(values))
        )
        rows = database.rows(
            f"DELETE FROM t; {inserts} SELECT bare, whole, inside FROM t ORDER BY n", v=values
        )
        assert rows == [{"bare": value, "whole": value, "inside": f"it's {value}%"} for value in values]

    check()


def test_postgresql_refuses_nul_clearly(postgresql):
    assert "NUL character" in postgresql.error("SELECT ${x}", x="a\0b")


def test_text_that_is_not_unicode_is_refused(database):
    assert "not valid Unicode" in database.error("SELECT ${x}", x="\ud800")


def test_bare_values_keep_their_type_and_quoted_ones_are_text(database):
    rows = database.rows(
        "SELECT ${n} + ${n} AS a, '${n}' AS b, ${none_} AS c, 5-${m} AS d", n=2, none_=None, m=-1
    )
    assert rows == [{"a": 4, "b": "2", "c": None, "d": 6}]


@pytest.mark.parametrize("extra", ["1", "${one}"])
def test_percent_signs_colons_and_question_marks_survive(database, extra):
    text = "%b% %s %% %(a)s a:b :c := ? $1"
    rows = database.rows(
        f"SELECT '{text}' AS a, 7 % 4 AS b, {extra} AS c FROM (SELECT 1) t WHERE 'abc' LIKE '%b%' -- 5% ?",
        one=1,
    )
    assert rows == [{"a": text, "b": 3, "c": 1}]


def test_postgresql_operators_survive(postgresql):
    query = """SELECT ${n}::int + '${n}'::int, '{"a": 1}'::jsonb ? ${key}, make_interval(days := ${d})"""
    assert list(postgresql.rows(query, n="2", key="a", d=3)[0].values()) == [4, True, "3 days"]


def test_mysql_assignment_survives(mysql):
    assert mysql.value("SET @a := ${n}; SELECT @a", n=4) == 4


def test_like_patterns(database):
    assert database.rows("SELECT '%${x}%' AS a, '%%{x}%' AS b, '%{'%' + x}%' AS c", x="v") == [
        {"a": "%v%", "b": "%{x}%", "c": "%v%"}
    ]


@pytest.mark.parametrize(
    ("condition", "ids", "expected"),
    [
        ("n IN (%{ids})", [1, 3], [1, 3]),
        ("n in ( %{ids} )", 2, [2]),
        ("n IN (%{ids})", [], []),
        ("n NOT IN (%{ids})", [], [1, 2, 3]),
        ("n not /* c */ in (%{ids}) AND n > 1", [], [2, 3]),
        ("n NOT IN (%{ids})", [2], [1, 3]),
        ("'a' IN (%{ids})", [], []),
    ],
)
def test_a_list_expands_in_in(database, condition, ids, expected):
    query = f"SELECT n FROM ({database.numbers(3)}) t WHERE {condition} ORDER BY n"
    assert database.column(query, ids=ids) == expected


def test_a_list_beside_other_items_is_refused(sqlite):
    assert "stand alone" in sqlite.error("SELECT 1 IN (2, %{ids})", ids=[1])


def test_macros_in_comments_are_ignored(database):
    assert database.value("SELECT /* ${gone}; ' */ ${x} -- %{raw(1 / 0)}", x=1) == 1


def test_a_misspelt_name_is_found_on_saving():
    with pytest.raises(Invalid, match="regoin"):
        compile_steps([sql_step("SELECT '${regoin}'")], ["region"])


@pytest.mark.parametrize(
    ("statement", "fix"),
    [
        ('SELECT "${x}"', "identifier"),
        ("SELECT `a_%{identifier(x)}`", "without quotes"),
        ("DO $b$ BEGIN PERFORM ${x}; END $b$", "set_config"),
        ("SELECT * FROM orders_${x}", "identifier"),
        ("SELECT * FROM ${x}.orders", "identifier"),
        ("SELECT X'${x}'", "prefix"),
        ("SELECT 1,\n'${x}", "line 2 is never closed"),
    ],
)
def test_a_macro_that_cannot_be_bound_is_refused_on_saving(statement, fix):
    with pytest.raises(Invalid, match=fix):
        compile_steps([sql_step(statement)], ["x"])


def test_what_only_one_database_would_misread_is_refused_there(sqlite, postgresql):
    assert "quoted name" in sqlite.error("SELECT [${x}]", x=1)
    assert postgresql.value("SELECT (ARRAY[7, 8])[${x}]", x=2) == 8


def test_identifiers_are_quoted_part_by_part(database):
    odd = "a\"b`c'd %s ?; --"
    schema = {"sqlite": "main", "postgresql": "public", "mysql": database.name}[database.backend]
    rows = database.rows(
        "CREATE TABLE %{identifier(table)} (%{identifier(odd)} int);"
        "INSERT INTO %{identifier(table)} VALUES (${n}); SELECT * FROM %{identifier(table)}",
        table=f"{schema}.select",
        odd=odd,
        n=1,
    )
    assert rows == [{odd: 1}]


def test_an_unknown_identifier_is_an_error(database):
    assert "nope" in database.error("SELECT %{identifier(x)}", x="nope")
    assert "needs a name" in database.error("SELECT %{identifier(x)}", x="a..b")


def test_raw_text_is_spliced_and_not_read_for_macros(database):
    script = "CREATE TABLE t (a text); INSERT INTO t VALUES ('${x} 5%');"
    assert database.value("%{raw(script)} SELECT a FROM t WHERE a <> ${x}", script=script, x="y") == "${x} 5%"


def test_a_value_in_place_of_a_name_gets_a_hint_and_is_not_shown(database):
    error = database.error("SELECT * FROM ${x}", x="hush")
    assert "identifier(x)" in error
    assert "hush" not in error


@pytest.mark.parametrize(
    ("backend", "literal"),
    [
        ("mysql", r"'a\n\'\\ \% \q''{}'"),
        ("mysql", r"N'é{}'"),
        ("postgresql", r"E'a\n\'\\ \303\251 \x41 \u00e9 \q''{}'"),
        ("postgresql", r"'c:\{}\'"),
        ("sqlite", r"'c:\{}\'"),
    ],
)
def test_a_literal_means_the_same_with_a_macro_in_it(request, backend, literal):
    database = request.getfixturevalue(backend)
    (row,) = database.rows(f"SELECT {literal.format('z')} AS a, {literal.format('${x}')} AS b", x="z")
    assert row["a"] == row["b"]


def test_mysql_without_backslash_escapes(mysql):
    mysql.url += "?sql_mode=NO_BACKSLASH_ESCAPES"
    assert mysql.rows(r"SELECT 'a\' AS a, ${x} AS b", x="\\'") == [{"a": "a\\", "b": "\\'"}]


def test_postgresql_takes_values_where_it_cannot_tell_their_type(postgresql):
    query = "SELECT ${x} IS NULL, concat(${x}, '${x}'), json_build_object('k', ${x}), 2 = ANY(${ids})"
    for transaction in (True, False):
        (row,) = postgresql.rows(query, transaction=transaction, x="a", ids=[1, 2])
        assert list(row.values()) == [False, "aa", {"k": "a"}, True]


def test_postgresql_typed_literals(postgresql):
    assert postgresql.value("SELECT DATE '${d}' + INTERVAL '${n} days'", d="2024-02-28", n=2) == (
        "2024-03-01T00:00:00"
    )

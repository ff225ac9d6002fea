from decimal import Decimal

from tests.steps.library.sql.database import row_loop, sql_step

EXACT = Decimal("12345678901234567890.1234567890")
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"

# A column's type, a literal, and the value that it becomes.
COLUMNS = {
    "sqlite": [
        ("integer", "9223372036854775807", 2**63 - 1),
        ("real", "0.1", 0.1),
        ("blob", "X'00ff'", b"\0\xff"),
        ("datetime", "'2024-01-02 03:04:05'", "2024-01-02 03:04:05"),
        ("text", "NULL", None),
    ],
    "postgresql": [
        ("bigint", "9223372036854775807", 2**63 - 1),
        ("numeric", str(EXACT), EXACT),
        ("float8", "0.1", 0.1),
        ("float8", "'-Infinity'", float("-inf")),
        ("real", "0.1", 0.1),
        ("boolean", "true", True),
        ("bytea", r"'\x00ff'", b"\0\xff"),
        ("date", "'2024-01-02'", "2024-01-02"),
        ("date", "'infinity'", "infinity"),
        ("timestamp", "'2024-01-02 03:04:05.25'", "2024-01-02T03:04:05.25"),
        ("timestamptz", "'2024-01-02 03:04:05+02'", "2024-01-02T01:04:05+00:00"),
        ("timestamp", "'0044-03-15 BC'", "0044-03-15T00:00:00 BC"),
        ("time", "'24:00'", "24:00:00"),
        ("timetz", "'01:02-03'", "01:02:00-03:00"),
        ("interval", "'1 month -2 days 3 seconds'", "1 mon -2 days +00:00:03"),
        ("uuid", f"'{UUID}'", UUID),
        ("inet", "'10.0.0.1/8'", "10.0.0.1/8"),
        ("int4range", "'[1,5)'", "[1,5)"),
        ("jsonb", f"""'{{"a": [1, 0.5, null, {EXACT}]}}'""", {"a": [1, 0.5, None, EXACT]}),
        ("json", "'[1, \"a\"]'", [1, "a"]),
        ("jsonb", "'\"12\"'", "12"),
        ("jsonb", "'12'", 12),
        ("jsonb", "'true'", True),
        ("int[]", "'{{1,2},{3,NULL}}'", [[1, 2], [3, None]]),
        ("text[]", r"""ARRAY['a"b\', 'NULL', '', '{,}']""", ['a"b\\', "NULL", "", "{,}"]),
        ("text[]", "'{}'", []),
        ("timestamp[]", "'{2024-01-02}'", ["2024-01-02T00:00:00"]),
        ("bytea[]", r"ARRAY['\x00'::bytea]", [b"\0"]),
        ("jsonb[]", """ARRAY['[1]'::jsonb, '{"a": "b"}']""", [[1], {"a": "b"}]),
        ("mood", "'ok'", "ok"),
        ("mood[]", "'{ok}'", ["ok"]),
        ("document", "'[1]'", [1]),
        ("int", "NULL", None),
    ],
    "mysql": [
        ("bigint unsigned", "18446744073709551615", 2**64 - 1),
        ("decimal(30, 10)", str(EXACT), EXACT),
        ("double", "0.1", 0.1),
        ("blob", "X'00ff'", b"\0\xff"),
        ("bit(9)", "257", b"\1\1"),
        ("date", "'2024-01-02'", "2024-01-02"),
        ("date", "'0000-00-00'", "0000-00-00"),
        ("datetime(2)", "'2024-01-02 03:04:05.25'", "2024-01-02T03:04:05.25"),
        ("time", "'-100:00:01'", "-100:00:01"),
        ("year", "2024", 2024),
        ("uuid", f"'{UUID}'", UUID),
        ("set('a', 'b')", "'a,b'", "a,b"),
        ("json", "'[1]'", "[1]"),
        ("int", "NULL", None),
    ],
}


def test_values_are_read_exactly_and_can_be_stored_back(database):
    types, literals, expected = zip(*COLUMNS[database.backend], strict=True)
    if database.backend == "postgresql":
        database.result("CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN document AS jsonb")
    columns = ", ".join(f"c{number} {name}" for number, name in enumerate(types))
    database.result(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({', '.join(literals)})")
    copy = sql_step(f"INSERT INTO t VALUES ({', '.join(f'%{{row.c{n}}}' for n in range(len(types)))})")

    run = database.prepare([row_loop("SELECT * FROM t", copy)]).advance()

    assert run.state == "succeeded", run.error
    typed = [[(type(value), value) for value in row.values()] for row in database.rows("SELECT * FROM t")]
    assert typed == [[(type(value), value) for value in expected]] * 2


def test_dates_are_iso_whatever_the_server_prefers(postgresql):
    postgresql.url += "?options=-cDateStyle=German"
    assert postgresql.value("SELECT DATE '2024-01-02'") == "2024-01-02"


def test_json_source_can_be_given_as_text(postgresql):
    (row,) = postgresql.rows("SELECT '${n}'::jsonb AS a, ${text}::jsonb AS b", n=1, text='{"k": 2}')
    assert row == {"a": 1, "b": {"k": 2}}


def test_lists_and_records_are_json_in_a_text_column(database):
    block = "CREATE TABLE t (a text); INSERT INTO t VALUES (${x}), (${y}); SELECT a FROM t"
    assert database.column(block, x=[1, "é"], y={"k": EXACT}) == ['[1, "é"]', f'{{"k": {EXACT}}}']


def test_sqlite_gets_numbers_as_numbers_unless_that_would_round_them(sqlite):
    (row,) = sqlite.rows("SELECT ${a} AS a, ${b} AS b, ${c} AS c", a=Decimal("1.50"), b=EXACT, c=2**70)
    assert row == {"a": 1.5, "b": str(EXACT), "c": str(2**70)}

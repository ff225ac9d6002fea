import pytest

from jobyard.steps.library.sql.splitting import split_statements
from jobyard.steps.library.sql.tokens import Grammar, tokenize
from jobyard.steps.values import CutOff
from tests.steps.harness import step
from tests.steps.library.sql.database import sql_step


def test_rows_come_from_the_last_query_and_the_count_from_the_last_statement(database):
    changes = "INSERT INTO t VALUES (1), (2), (3); UPDATE t SET n = n WHERE n > 1"
    assert database.result(f"CREATE TABLE t (n int); {changes};") == {"rows": [], "row_count": 5}
    assert database.result("SELECT 1 AS a; DELETE FROM t WHERE n = 3") == {"rows": [{"a": 1}], "row_count": 1}
    assert database.result("SELECT 1; SELECT n FROM t WHERE n > 5; -- end") == {"rows": [], "row_count": 0}
    returning = "DELETE FROM t WHERE n = 1 RETURNING n; DELETE FROM t"
    assert database.result(returning) == {"rows": [{"n": 1}], "row_count": 2}


@pytest.mark.parametrize("backend", ["sqlite", "postgresql"])
def test_changes_after_with_are_counted(request, backend):
    block = "CREATE TABLE t (n int); WITH s AS (SELECT 1 UNION SELECT 2) INSERT INTO t SELECT * FROM s"
    assert request.getfixturevalue(backend).result(block)["row_count"] == 2


def test_a_failure_names_the_statement_and_rolls_the_block_back(database):
    database.result("CREATE TABLE t (n int PRIMARY KEY, note text)")
    error = database.error("INSERT INTO t VALUES (1, 'a;b');\n\nINSERT INTO t VALUES (1, ${x})", x="hush")
    assert error.startswith("Statement 2 (line 3) failed: ")
    assert "unique" in error.lower() or "Duplicate" in error
    assert "hush" not in error
    assert "sqlalche" not in error.lower()
    assert database.rows("SELECT * FROM t") == []


@pytest.mark.parametrize("backend", ["sqlite", "postgresql"])
def test_ddl_is_rolled_back_too(request, backend):
    database = request.getfixturevalue(backend)
    database.error("CREATE TABLE t (n int); SELECT nope")
    assert database.run("CREATE TABLE t (n int)").state == "succeeded"


def test_mysql_rolls_back_what_follows_ddl(mysql):
    mysql.error("CREATE TABLE t (n int); INSERT INTO t VALUES (1); SELECT nope")
    assert mysql.rows("SELECT * FROM t") == []


def test_without_a_transaction_each_statement_stands(database):
    database.error("CREATE TABLE t (n int); INSERT INTO t VALUES (1); SELECT nope", transaction=False)
    assert database.column("SELECT n FROM t") == [1]


@pytest.mark.parametrize("backend", ["sqlite", "postgresql"])
def test_vacuum_needs_transaction_off(request, backend):
    database = request.getfixturevalue(backend)
    assert "transaction" in database.error("VACUUM")
    assert database.run("VACUUM", transaction=False).state == "succeeded"


def test_a_bad_macro_stops_the_block_before_it_starts(database):
    database.error("CREATE TABLE t (n int); SELECT %{1 / 0}", transaction=False)
    assert database.run("CREATE TABLE t (n int)").state == "succeeded"


def test_a_block_may_wrap_itself_in_a_transaction_but_not_break_it(database):
    database.result("CREATE TABLE t (n int)")
    database.result("BEGIN; INSERT INTO t VALUES (1); SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; COMMIT;")
    assert "set transaction to false" in database.error("INSERT INTO t VALUES (2); COMMIT; SELECT 1")
    left_open = database.error("BEGIN; INSERT INTO t VALUES (3); SELECT 1", transaction=False)
    assert "left a transaction open" in left_open
    assert database.column("SELECT n FROM t") == [1]


@pytest.mark.parametrize("transaction", [True, False])
def test_a_failure_at_commit_is_reported(postgresql, transaction):
    postgresql.result("CREATE TABLE t (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    assert "duplicate key" in postgresql.error("INSERT INTO t VALUES (1), (1)", transaction=transaction)


def test_session_state_ends_with_the_step(database):
    steps = [sql_step("CREATE TEMPORARY TABLE t (n int)", name) for name in ("One", "Two")]
    assert database.prepare(steps).advance().state == "succeeded"


def test_repeated_column_names_are_numbered(database):
    rows = database.rows("SELECT 1 AS id, 2 AS id, 3 AS id_2, 4 AS id")
    assert rows == [{"id": 1, "id_3": 2, "id_2": 3, "id_4": 4}]


def test_too_many_rows_are_counted_but_cut_off(database):
    query = f"SELECT n, ${{wide}} AS wide FROM ({database.numbers(200)}) t"
    steps = [sql_step(query), step("Use", "log", message="%{Sql.rows[0].n}")]
    run = database.prepare(steps, wide="x" * 100_000).advance()
    assert run.result("Sql")["row_count"] == 200
    assert isinstance(run.result("Sql")["rows"], CutOff)
    assert "For Each Row" in run.error


def test_postgresql_notices_reach_the_log(postgresql):
    assert postgresql.run("DO $$ BEGIN RAISE NOTICE 'half; way'; END $$").lines == ["NOTICE: half; way"]


@pytest.mark.parametrize("statement", ["COPY t FROM STDIN", "COPY t TO STDOUT"])
def test_copy_through_the_client_is_refused(postgresql, statement):
    assert "COPY cannot use" in postgresql.error(f"CREATE TABLE t (n int); {statement}")


BODIES = {
    "sqlite": """
        CREATE TRIGGER [a;b] AFTER INSERT ON t BEGIN
          INSERT INTO u VALUES (CASE WHEN new.n > 0 THEN 1 END);
          UPDATE u SET n = CASE WHEN 1 THEN n + 1 END;
        END;
        INSERT INTO t VALUES (1);""",
    "postgresql": """
        /* a /* nested; */ comment; */
        CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $f$ BEGIN PERFORM $$;$$; RETURN 1; END $f$;
        CREATE PROCEDURE p() BEGIN ATOMIC INSERT INTO t VALUES (1); SELECT CASE WHEN true THEN 1 END; END;
        CREATE RULE "r;" AS ON INSERT TO t DO ALSO (INSERT INTO u VALUES (f()); UPDATE u SET n = n + 1);
        SELECT E'\\';'; CALL p();""",
    "mysql": """
        CREATE TRIGGER `a;b` BEFORE INSERT ON t FOR EACH ROW IF NEW.n > 0 THEN SET NEW.n = 2; END IF; # it's;
        CREATE PROCEDURE p(x int) COMMENT "a;\\"" BEGIN
          DECLARE begin, end int DEFAULT 0;
          DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
          DROP TABLE IF EXISTS nothing;
          again: LOOP
            SET end = CASE WHEN x THEN IF(1, 1, 0) ELSE 0 END;
            IF (end) THEN BEGIN LEAVE again; END; ELSE ITERATE again; END IF;
          END LOOP again;
          REPEAT SET begin = begin + 1; UNTIL begin > 1 END REPEAT;
          WHILE x > 5 DO SET x = 0; END WHILE;
          CASE x WHEN 1 THEN INSERT INTO t VALUES (1); ELSE SELECT REPEAT('a', 2); END CASE;
        END;
        DELIMITER $$
        CREATE PROCEDURE q() BEGIN CALL p(1); SELECT 1; SELECT 2; END$$
        DELIMITER ;
        CALL q();
        BEGIN NOT ATOMIC DECLARE m int; SELECT n INTO m FROM t; INSERT INTO u VALUES (m); END;""",
}


def test_bodies_of_triggers_and_procedures_stay_whole(database):
    block = f"CREATE TABLE t (n int); CREATE TABLE u (n int); {BODIES[database.backend]} SELECT n FROM u"
    assert database.column(block) == [2]


def test_a_mysql_procedure_gives_its_last_rows(mysql):
    result = mysql.result("CREATE PROCEDURE p() BEGIN SELECT 1 AS a; SELECT 2 AS b; END; CALL p()")
    assert result == {"rows": [{"b": 2}], "row_count": 1}


@pytest.mark.parametrize(
    ("backend", "statements", "joint"),
    [
        ("mssql", ["DECLARE @a int; SELECT [a]];go] = @a;", "SELECT 2"], "\nGO\n"),
        ("oracle", ["BEGIN a(q'[it's;]'); b; END;", "SELECT 4 / 2 FROM dual"], "\n/\n"),
        ("oracle", ["DELETE FROM a", "DELETE FROM b"], ";"),
    ],
)
def test_other_databases_split_as_their_own_clients_do(backend, statements, joint):
    grammar = Grammar(backend)
    found = split_statements(tokenize(joint.join(statements), grammar), grammar)
    assert ["".join(token.text for token in tokens).strip() for tokens in found] == statements

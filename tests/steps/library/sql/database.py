"""Runs SQL steps against one database."""

from dataclasses import dataclass, field

from jobyard.steps.context import Connection, Host
from jobyard.steps.library.sql.connection import SqlSettings
from tests.steps.harness import make_host, prepare, step
from tests.support.databases import DatabaseServer


@dataclass
class Database:
    backend: str
    url: str
    password: str = None
    server: DatabaseServer = None
    name: str = ""
    may_be_local: bool = True
    host: Host = field(default_factory=make_host)

    @classmethod
    def on(cls, server):
        name = server.create_database()
        return cls(server.scheme, server.url(name), server.password, server, name)

    def prepare(self, steps, **variables):
        connection = Connection("/Db", SqlSettings(url=self.url, password=self.password), self.may_be_local)
        return prepare(steps, variables, connections={"Db": connection}, host=self.host)

    def run(self, statement, transaction=True, **variables):
        return self.prepare([sql_step(statement, transaction=transaction)], **variables).advance()

    def result(self, statement, **variables):
        run = self.run(statement, **variables)
        assert run.state == "succeeded", run.error
        return run.result("Sql")

    def rows(self, statement, **variables):
        return self.result(statement, **variables)["rows"]

    def column(self, statement, **variables):
        return [next(iter(row.values())) for row in self.rows(statement, **variables)]

    def value(self, statement, **variables):
        (value,) = self.column(statement, **variables)
        return value

    def error(self, statement, **variables):
        run = self.run(statement, **variables)
        assert run.state == "failed"
        return run.entry("Sql").error

    def numbers(self, count):
        """A query for n from 1 to `count`."""
        return {
            "sqlite": "WITH s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT {}) SELECT n FROM s",
            "postgresql": "SELECT generate_series(1, {}) AS n",
            "mysql": "SELECT seq AS n FROM seq_1_to_{}",
        }[self.backend].format(count)

    def running(self):
        """What the server's other connections to this database are doing."""
        query = {
            "postgresql": "SELECT query FROM pg_stat_activity WHERE datname = %s AND state <> 'idle'",
            "mysql": "SELECT info FROM information_schema.processlist WHERE db = %s AND info IS NOT NULL",
        }[self.backend]
        with self.server.connect() as connection, connection.cursor() as cursor:
            cursor.execute(query, [self.name])
            return [text for (text,) in cursor.fetchall()]


def sql_step(statement, name="Sql", options=None, **inputs):
    return step(name, "sql", options, connection="Db", statement=statement, **inputs)


def row_loop(query, *children, **options):
    children = children or [step("Say", "log", message="%{row}")]
    return step("Rows", "for_each_row", {"steps": list(children), **options}, connection="Db", query=query)

"""SQL databases: the connection type, and the SQL and For Each Row steps."""

"""Web services: the connection type, and the HTTP Request step."""

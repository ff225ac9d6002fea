"""The websocket way in, and the web server."""

"""Serves many requests at once, and WebSockets. Only an instance that does so imports this package."""

"""ASGI's WebSocket protocol. An instance imports this at its first handshake."""

from scission_runtime.concurrent.websocket.session import serve

__all__ = ["serve"]

"""Servers on loopback for the native side, and for cases to call. Each runs in a thread, and returns its port."""

import logging
import signal
import socket
import subprocess
import threading
from pathlib import Path

import flask
from werkzeug.serving import make_server

_START = Path(__file__).parent.resolve() / "../../servers/start.sh"
_databases = []


def in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def serve_wsgi(app, tls=None):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls)
    in_background(server.serve_forever)
    return server.port


def serve_asgi(app):
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    in_background(uvicorn.Server(uvicorn.Config(app, log_level="error")).run, [listener])
    return listener.getsockname()[1]


def serve_replies(reply, tls):
    """Answers every request with `reply`."""
    app = flask.Flask(__name__)

    @app.before_request
    def answer():
        flask.request.get_data()
        return reply(flask.request)

    return serve_wsgi(app, tls)


def serve_connections(converse):
    """Calls `converse` with each TCP connection in turn."""
    listener = socket.create_server(("127.0.0.1", 0))

    def accept():
        while True:
            with listener.accept()[0] as connection:
                converse(connection)

    in_background(accept)
    return listener.getsockname()[1]


def serve_postgres():
    """Its files go in the working directory, which has the certificates."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    _databases.append(database := subprocess.Popen(["bash", _START, "postgres", str(port)], stderr=subprocess.PIPE))
    assert any(b"ready to accept connections" in line for line in database.stderr), "PostgreSQL did not start"
    in_background(database.stderr.read)
    return port


def stop():
    for database in _databases:
        # If PostgreSQL were killed, it would leave its shared memory behind.
        database.send_signal(signal.SIGQUIT)
        database.wait()

"""The handlers of loose.js, as Flask routes them by default."""

from flask import Flask, request

app = Flask(__name__)


@app.route("/admin", methods=["GET", "POST"])
@app.route("/admin/<path:rest>", methods=["GET", "POST"])
@app.get("/report")
@app.get("/users/<user>/secret")
@app.delete("/orders/<int:order>")
def guarded(**_):
    return "", {"x-handler": "guarded"}


@app.before_request
def internal():
    return guarded() if request.host == "internal.example" else None


@app.get("/admin/health")
@app.errorhandler(404)
@app.errorhandler(405)
def unguarded(_=None):
    return "", {"x-handler": "open"}

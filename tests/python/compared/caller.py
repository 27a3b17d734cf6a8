"""Runs a case's `call`. This is the function's main.py, and both_sides.py uses it natively."""

import asyncio
import importlib.util
import inspect
import json
import os
import sys
import tempfile
import traceback
from pathlib import Path
from types import SimpleNamespace

from flask import request


def load(source):
    file = Path(tempfile.mkdtemp(), "case.py")
    file.write_text(source)
    spec = importlib.util.spec_from_file_location("case", file)
    case = sys.modules["case"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(case)
    return case


def trust(authority):
    """Makes the usual clients trust the tests' authority, and returns the path of its certificate."""
    file = Path(tempfile.mkdtemp(), "ca.pem")
    file.write_text(authority)
    os.environ.update(dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"), str(file)))
    return str(file)


def keep_sdks_from_metadata_servers():
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true")
    os.environ.update(SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true")


def answer(case, ca_file, port, rsa_key):
    """`rsa_key` is a private key in PEM, which is the same on both sides."""
    given = SimpleNamespace(ca_file=ca_file, port=port, url=f"https://localhost:{port}", rsa_key=rsa_key)
    result = case.call(given) if inspect.signature(case.call).parameters else case.call()
    return json.loads(json.dumps(asyncio.run(result) if inspect.iscoroutine(result) else result, default=repr))


def main():
    settings = request.json
    keep_sdks_from_metadata_servers()
    ca_file = trust(settings["authority"])
    try:
        return json.dumps(answer(load(settings["source"]), ca_file, settings["port"], settings["rsa_key"]))
    except Exception:
        return traceback.format_exc(), 500

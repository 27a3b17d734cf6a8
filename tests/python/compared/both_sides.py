"""Usage: both_sides.py CASE CERTIFICATES [ROUTER HOST]

Runs one case natively and then in the function at HOST, and prints how the answers differ. Without a function, the case
only runs natively.
"""

import difflib
import inspect
import json
import os
import runpy
import ssl
import sys
from pathlib import Path

import caller
import httpx
import servers
from outcomes import Outcome


class FunctionError(Exception):
    pass


def refuse_other_machines(event, arguments):
    """No library may reach out by itself, whether for credentials or for telemetry."""
    address = {"socket.getaddrinfo": arguments, "socket.connect": arguments[1:] and arguments[1]}.get(event)
    if address and address[0] not in (None, "localhost", b"localhost", "127.0.0.1", "::1"):
        raise PermissionError(f"a case may connect only to its own server, and not to {address[0]}")


def client_of(url, host):
    return httpx.Client(base_url=url, headers={"Host": host}, timeout=600, verify=False)


def application(folder, host):
    """Returns the native answer, and a way to get the function's."""
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    import main

    talk = runpy.run_path("conversation.py")["talk"]
    is_asgi = len(inspect.signature(main.app).parameters) == 3
    port = servers.serve_asgi(main.app) if is_asgi else servers.serve_wsgi(main.app)
    return talk(client_of(f"http://127.0.0.1:{port}", host)), talk


def single_call(file, certificates):
    """As `application`."""
    source, authority = file.read_text(), (certificates / "ca.pem").read_text()
    os.chdir(certificates)
    caller.keep_sdks_from_metadata_servers()
    ca_file = caller.trust(authority)
    case, port = caller.load(source), None
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    if hasattr(case, "reply"):
        port = servers.serve_replies(case.reply, tls)
    elif hasattr(case, "listen"):
        port = case.listen(tls)
    given = {"port": port, "rsa_key": (certificates / "rsa.key").read_text()}

    def ask(client):
        response = client.post("/", json={"source": source, "authority": authority, **given})
        if response.status_code != 200:
            raise FunctionError(response.text)
        return response.json()

    returned = caller.answer(case, ca_file, **given)
    assert returned, "a case must return something to compare"
    return returned, ask


def lines_of(answer):
    return json.dumps(answer, indent=1, ensure_ascii=False, default=repr).splitlines()


def compare(case, certificates, router=None, host="localhost"):
    native, ask = application(Path(case), host) if Path(case).is_dir() else single_call(Path(case), Path(certificates))
    if not router:
        print(*lines_of(native), sep="\n")
        return Outcome.DIFFERS
    try:
        ours = ask(client_of(router, host))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        return Outcome.DIFFERS
    differences = list(difflib.unified_diff(lines_of(native), lines_of(ours), "native", "function", lineterm=""))
    for line in differences:
        print(line)
    return Outcome.DIFFERS if differences else Outcome.PASSES


sys.addaudithook(refuse_other_machines)
try:
    outcome = compare(*sys.argv[1:])
finally:
    servers.stop()
sys.stdout.flush()
# This does not wait for the servers' threads.
os._exit(outcome.value)

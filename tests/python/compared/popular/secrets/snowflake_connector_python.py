import gzip
import json

import snowflake.connector

COLUMNS = {"NAME": "text", "TOTAL": "fixed", "DAY": "date"}


def reply(request):
    data = {}
    if request.path.endswith("/login-request"):
        data = {"token": "t", "masterToken": "m", "sessionId": 1, "parameters": [], "sessionInfo": {}}
    elif request.path.endswith("/query-request"):
        common = {"nullable": True, "length": None, "precision": 9, "scale": 2}
        columns = [{"name": name, "type": kind, **common} for name, kind in COLUMNS.items()]
        row = [json.loads(gzip.decompress(request.data))["sqlText"], "1.25", "20000"]
        data = {"queryId": "q1", "rowtype": columns, "rowset": [row], "total": 1, "queryResultFormat": "json"}
    return {"success": True, "data": data}


def call(given):
    place = {"account": "shop", "host": "localhost", "port": given.port, "user": "user", "password": "password"}
    # These would make it call other servers.
    off = {
        "platform_detection_timeout_seconds": 0,
        "disable_ocsp_checks": True,
        "log_imported_packages_in_telemetry": False,
    }
    with snowflake.connector.connect(
        **place, **off, session_parameters={"CLIENT_TELEMETRY_ENABLED": False}
    ) as connection:
        return connection.cursor().execute("SELECT %s", ["zoë's"]).fetchall()

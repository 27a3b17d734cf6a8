"""caller.py turns off this client's probes of cloud metadata servers."""

import snowflake.connector

COLUMNS = {"NAME": "text", "TOTAL": "fixed", "DAY": "date"}


def reply(request):
    data = {}
    if request.path.endswith("/login-request"):
        data = {"token": "t", "masterToken": "m", "sessionId": 1, "parameters": [], "sessionInfo": {}}
    elif request.path.endswith("/query-request"):
        common = {"nullable": True, "length": None, "precision": 9, "scale": 2}
        columns = [{"name": name, "type": kind, **common} for name, kind in COLUMNS.items()]
        row = [request.json["sqlText"], "1.25", "20000"]
        data = {"queryId": "q1", "rowtype": columns, "rowset": [row], "total": 1, "queryResultFormat": "json"}
    return {"success": True, "data": data}


def call(given):
    place = {"account": "shop", "host": "localhost", "port": given.port, "user": "user", "password": "password"}
    with snowflake.connector.connect(**place) as connection:
        return connection.cursor().execute("SELECT %s", ["zoë's"]).fetchall()

from google.cloud import bigquery
from google.oauth2.credentials import Credentials

FIELDS = {"name": "STRING", "total": "NUMERIC", "count": "INTEGER", "at": "TIMESTAMP"}


def reply(request):
    if request.path.endswith("/insertAll"):
        return {"insertErrors": [{"index": 0, "errors": [request.json["rows"][0]["json"]]}]}
    values = [request.json["queryParameters"][0]["parameterValue"]["value"], "1.25", str(2**60), "1767323045000000"]
    return {
        "jobComplete": True,
        "jobReference": {"projectId": "shop", "jobId": "j1", "location": "EU"},
        "schema": {"fields": [{"name": name, "type": kind} for name, kind in FIELDS.items()]},
        "rows": [{"f": [{"v": value} for value in values]}],
        "totalRows": "1",
    }


def call(given):
    client = bigquery.Client("shop", Credentials("token"), client_options={"api_endpoint": given.url})
    config = bigquery.QueryJobConfig(query_parameters=[bigquery.ScalarQueryParameter("name", "STRING", "zoë")])
    rows = client.query_and_wait("SELECT * FROM sales.orders WHERE name = @name", job_config=config)
    return [dict(row) for row in rows], client.insert_rows_json("shop.sales.orders", [{"name": "é"}])

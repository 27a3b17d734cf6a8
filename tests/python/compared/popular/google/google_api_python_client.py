import httplib2
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError


def reply(request):
    from mocks import echo

    return ({"error": {"message": "There is no such sheet."}}, 404) if "missing" in request.path else echo(request)


def call(given):
    http = AuthorizedHttp(Credentials("token"), httplib2.Http(ca_certs=given.ca_file))
    values = build("sheets", "v4", http=http, client_options={"api_endpoint": given.url}).spreadsheets().values()
    try:
        values.get(spreadsheetId="missing", range="A1").execute()
    except HttpError as error:
        missing = error.status_code, error.reason
    append = values.append(spreadsheetId="s1", range="A1:B2", valueInputOption="RAW", body={"values": [["é", 1]]})
    return append.execute(), missing

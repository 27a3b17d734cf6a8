from google.auth import crypt, jwt
from google.auth.transport.requests import AuthorizedSession
from google.oauth2 import service_account


def reply(request):
    from mocks import echo

    if request.path == "/token":
        claims = jwt.decode(request.form["assertion"], verify=False)
        return {"access_token": f"{claims['iss']} {claims['scope']}", "expires_in": 3600}
    return echo(request)


def call(given):
    account = {"client_email": "robot@shop.example", "private_key": given.rsa_key, "token_uri": f"{given.url}/token"}
    credentials = service_account.Credentials.from_service_account_info(account, scopes=["read"])
    signed = jwt.encode(crypt.RSASigner.from_string(given.rsa_key, "k1"), {"sub": "zoë"})
    return signed, AuthorizedSession(credentials).get(f"{given.url}/echo").json()

from requests_oauthlib import OAuth1Session, OAuth2Session


def reply(request):
    from mocks import echo

    if request.path == "/token":
        return {"access_token": f"for-{request.form['code']}", "token_type": "Bearer"}
    return echo(request)


def call(given):
    session = OAuth2Session("client", redirect_uri="https://app.example/back", scope=["read"], state="s")
    link, _ = session.authorization_url("https://login.example/authorize")
    back = "https://app.example/back?code=c1&state=s"
    token = session.fetch_token(f"{given.url}/token", authorization_response=back, client_secret="secret")
    signed = OAuth1Session("key", "secret", nonce="n", timestamp="1").get(f"{given.url}/echo?a=1")
    return link, token, session.get(f"{given.url}/echo").json(), signed.json()

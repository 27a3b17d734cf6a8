from oauthlib import oauth1, oauth2


def call():
    signer = oauth1.Client("key", "secret", "token", "token secret", nonce="n", timestamp="1")
    client = oauth2.WebApplicationClient("client")
    challenge = client.create_code_challenge("v" * 43, "S256")
    link = client.prepare_request_uri("https://login.example/", scope=["a", "b"], code_challenge=challenge)
    client.parse_request_body_response('{"access_token": "t", "token_type": "Bearer"}')
    return signer.sign("https://api.example/?q=%C3%A9"), link, client.add_token("https://api.example/")

import msal


def reply(request):
    from mocks import entra

    return entra(request)


def call(given):
    def application(secret):
        authority = f"{given.url}/tenant"
        return msal.ConfidentialClientApplication("client", secret, authority=authority, instance_discovery=False)

    client = application("secret")
    tokens = [client.acquire_token_for_client(["api://shop/.default"]) for _ in range(2)]
    refusal = application("wrong").acquire_token_for_client(["api://shop/.default"])
    return [[token["access_token"], token["token_source"]] for token in tokens], refusal["error"]

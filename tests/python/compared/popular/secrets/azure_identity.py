from azure.core.exceptions import ClientAuthenticationError
from azure.identity import ClientSecretCredential


def reply(request):
    from mocks import entra

    return entra(request)


def call(given):
    def token(secret):
        options = {"authority": given.url, "disable_instance_discovery": True}
        return ClientSecretCredential("tenant", "client", secret, **options).get_token("api://shop/.default").token

    try:
        token("wrong")
    except ClientAuthenticationError as error:
        refusal = error.message
    return token("secret"), refusal

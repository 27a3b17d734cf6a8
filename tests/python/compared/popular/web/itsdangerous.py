from itsdangerous import BadSignature, URLSafeSerializer, URLSafeTimedSerializer


def call():
    token, timed = URLSafeSerializer("secret", "login").dumps({"user": "zoë"}), URLSafeTimedSerializer("secret")
    try:
        URLSafeSerializer("secret", "reset").loads(token)
    except BadSignature as error:
        refusal = str(error)
    return token, timed.loads(timed.dumps([1] * 100), max_age=600), refusal

import re

TOKEN = re.compile(r'(?<=name="csrfmiddlewaretoken" value=")\w+')


def talk(client):
    responses = []

    def get(path):
        responses.append(client.get(path))

    def submit(path, **fields):
        get(path)
        responses.append(client.post(path, data={"csrfmiddlewaretoken": TOKEN.search(responses[-1].text)[0], **fields}))

    get("/admin/")
    responses.append(client.post("/admin/login/", data={"username": "zoë", "password": "correct horse"}))
    submit("/admin/login/", username="zoë", password="wrong")
    submit("/admin/login/?next=/admin/", username="zoë", password="correct horse")
    get("/admin/")
    assert "Site administration" in responses[-1].text
    submit("/admin/auth/group/add/", name="Éditeurs", permissions=["1", "2"])
    get("/admin/auth/group/?q=diteur")
    get("/admin/auth/user/")
    responses.append(client.post("/admin/logout/", data={"csrfmiddlewaretoken": TOKEN.search(responses[-1].text)[0]}))
    get("/admin/")
    return [
        [one.url.path, one.status_code, one.headers.get("location"), sorted(one.cookies), lines_of(one)]
        for one in responses
    ]


def lines_of(response):
    return TOKEN.sub("", response.text).splitlines()

from flask import Flask, abort, render_template_string, request, session, url_for

app = Flask("shop")
app.secret_key = "secret"


@app.post("/visit/<name>")
def visit(name):
    session["visits"] = session.get("visits", 0) + request.form.get("step", type=int)
    if session["visits"] > 4:
        abort(429)
    return render_template_string(
        "{{ name }} {{ session.visits }} {{ link }}", name=name, link=url_for("visit", name="é")
    )


def call():
    client = app.test_client()
    responses = [client.post("/visit/<b>", data={"step": 2}) for _ in range(3)]
    return [[response.status, response.text] for response in responses]

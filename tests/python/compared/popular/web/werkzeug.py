from werkzeug import Request, security, utils
from werkzeug.routing import Map, Rule


def call():
    request = Request.from_values("/items/7?a=%C3%A9", headers={"Accept-Language": "fr;q=0.9, de", "Cookie": "k=v"})
    routes = Map([Rule("/items/<int:number>", endpoint="item")]).bind_to_environ(request.environ)
    is_right = security.check_password_hash(security.generate_password_hash("password"), "password")
    language = request.accept_languages.best_match(["fr", "de"])
    return routes.match(), request.args, request.cookies, language, is_right, utils.secure_filename("../é x.txt")

import jinja2

pages = {
    "base": "<h1>{% block title %}{% endblock %}</h1>",
    "page": "{% extends 'base' %}{% block title %}{{ names | join(', ') | title }}{% endblock %}",
}


def main():
    return (
        jinja2.Environment(loader=jinja2.DictLoader(pages), autoescape=True)
        .get_template("page")
        .render(names=["<é>", "b"])
    )

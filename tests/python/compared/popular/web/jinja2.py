from jinja2 import DictLoader, Environment, StrictUndefined, UndefinedError

TEMPLATES = {
    "base": "<h1>{% block title %}{% endblock %}</h1>{% macro price(n) %}{{ '%.2f' | format(n) }}{% endmacro %}"
    "{% for item in items | sort(attribute='price') %}"
    "{{ loop.index }}. {{ item.name }} {{ price(item.price) }}{% endfor %}",
    "page": "{% extends 'base' %}{% block title %}{{ title | title }}{% endblock %}",
}


def call():
    page = Environment(loader=DictLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined).get_template("page")
    try:
        page.render(items=[])
    except UndefinedError as error:
        refusal = str(error)
    return page.render(title="café & tea", items=[{"name": "<b>", "price": 3}, {"name": "a", "price": 1.5}]), refusal

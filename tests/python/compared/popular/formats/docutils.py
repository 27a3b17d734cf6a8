from docutils.core import publish_parts

TEXT = "Café\n====\n\n*One* [#]_ and `two <https://shop.example>`_.\n\n.. note:: Careful.\n\n== ==\na  b\n== ==\n\n.. [#] Note.\n"


def call():
    return publish_parts(TEXT, writer="html5")["html_body"]

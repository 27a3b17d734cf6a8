from docutils.core import publish_parts

TEXT = """Café
====

*One* [#]_ and `two <https://shop.example>`_.

.. note:: Careful.

== ==
a  b
== ==

.. [#] Note.
"""


def call():
    return publish_parts(TEXT, writer="html5")["html_body"]

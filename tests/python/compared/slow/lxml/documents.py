"""Parsing, XPath, XSLT, schemas, HTML and objectify."""

import io
import tempfile

from lxml import etree, html, objectify
from lxml.html.diff import htmldiff

ORDERS = b'<orders><order id="1"><total>2.50</total></order><order id="2"><total>4</total></order></orders>'
STYLESHEET = """
<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform" xmlns:math="http://exslt.org/math">
  <x:output method="text"/>
  <x:template match="/">
    <x:for-each select="//order">
      <x:sort select="total" data-type="number" order="descending"/>
      <x:value-of select="concat(@id, '=', format-number(total, '0.0'), ' ')"/>
    </x:for-each>
    <x:value-of select="math:max(//total)"/>
  </x:template>
</x:stylesheet>"""
ENDLESS = """
<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform">
  <x:template match="/" name="again"><x:call-template name="again"/></x:template>
</x:stylesheet>"""
SCHEMA = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="day" type="date"/></schema>'


def failure(action):
    try:
        action()
    except etree.Error as error:
        return [type(error).__name__, str(error)[:60]]


def call():
    orders, schema = etree.fromstring(ORDERS), etree.XMLSchema(etree.XML(SCHEMA))
    page = html.fromstring("<p>Caf&eacute;<br>menu <a href=/tea>tea</p><ul><li>one<li>two")
    page.make_links_absolute("https://example.com/")
    with tempfile.NamedTemporaryFile() as file:
        orders.getroottree().write(file.name)
        from_file = etree.tostring(etree.parse(file.name), method="c14n").decode()
    return {
        "xpath": [orders.xpath("sum(//total)"), orders.xpath("//order[total > $least]/@id", least=3)],
        "xslt": str(etree.XSLT(etree.XML(STYLESHEET))(orders)),
        "endless xslt": failure(lambda: etree.XSLT(etree.XML(ENDLESS))(orders))[0],
        "valid": schema.validate(etree.XML("<day>2024-02-29</day>")),
        "invalid": failure(lambda: schema.assertValid(etree.XML("<day>2025-02-29</day>"))),
        "malformed": failure(lambda: etree.XML("<a><b></a>")),
        "events": [element.tag for _, element in etree.iterparse(io.BytesIO(ORDERS))],
        "file": from_file,
        "html": [page.text_content(), html.tostring(page).decode()],
        "diff": htmldiff("<p>green tea</p>", "<p>black tea</p>"),
        "objectify": sum(order.total for order in objectify.fromstring(ORDERS).order),
    }

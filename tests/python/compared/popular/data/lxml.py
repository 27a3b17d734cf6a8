from lxml import etree, html

STYLE = """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>
<template match="/"><value-of select="sum(//@price)"/></template></stylesheet>"""


def call():
    shop = etree.fromstring('<shop><item price="2.5">café</item><item price="4">tea</item></shop>')
    etree.SubElement(shop, "{urn:x}note").text = "a < b"
    try:
        etree.fromstring("<a><b></a>")
    except etree.XMLSyntaxError as error:
        refusal = error.code, error.position
    page = html.fromstring("<p>one<a href='/x'>two<p>three", base_url="https://shop.example/")
    page.make_links_absolute()
    total = str(etree.XSLT(etree.XML(STYLE))(shop))
    return shop.xpath("item[@price < 3]/text()"), etree.tostring(shop), total, html.tostring(page), refusal

from markupsafe import Markup, escape


def call():
    return escape("<a href='é'>&"), Markup("<b>{}</b>").format("<i>"), Markup("<p>a &amp; <b>b</b></p>").striptags()

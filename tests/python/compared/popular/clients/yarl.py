from yarl import URL


def call():
    url = URL("https://user@bücher.example:8443/a b/../ç?x=1&x=2#top")
    changed = (url / "d é").with_query(tags=["a&b", "c"]).with_port(None)
    return str(url), url.human_repr(), url.query.getall("x"), str(changed), str(url.join(URL("../e")))

from bs4 import BeautifulSoup

PAGE = '<meta charset="latin-1"><ul><li class="a b"><a href="/x">café &amp; tea</a></li><li>two<script>x</script></ul>'


def call():
    soup = BeautifulSoup(PAGE.encode("latin-1"), "html.parser")
    soup.script.decompose()
    return [link["href"] for link in soup.select("li.a > a[href^='/']")], soup.get_text("|"), soup.prettify()

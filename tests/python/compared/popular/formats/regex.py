import regex


def call():
    date = regex.search(r"(?<year>\d{4})(?:-(?<part>\d\d))+", "on 2026-01-02")
    fuzzy = regex.findall(r"(?:colour){e<=1}", "color, colour, collar")
    return regex.findall(r"\p{L}+", "café 漢字 42"), date.capturesdict(), fuzzy, regex.sub(r"\X", "x", "e\u0301🇫🇷")

import pickle

import regex


def call():
    try:
        regex.compile(r"(?<name>a")
    except regex.error as error:
        refusal = [error.msg, error.pos]
    fuzzy = regex.search(r"(?:amazing){e<=2}", "an amazng result")
    return {
        "properties": regex.findall(r"\p{Greek}+|\p{Han}+|\p{Lu}\p{Ll}+", "αβγ 漢字 Éclair plain"),
        "graphemes": regex.findall(r"\X", "e\u0301👩‍👩‍👧🇫🇷"),
        "recursion": regex.search(r"\((?:[^()]++|(?R))*\)", "f(a(b)(c(d)))e").group(),
        "captures": regex.fullmatch(r"(?:(?<word>\w+),?)+", "a,bb,ccc").capturesdict(),
        "fuzzy": [fuzzy.group(), fuzzy.fuzzy_counts],
        "folding": bool(regex.fullmatch(r"(?fi)straße", "STRASSE")),
        "overlapping": regex.findall(r"\d\d", "12345", overlapped=True),
        "callback": regex.sub(r"(?<=\$+)\d+", lambda found: str(int(found[0]) * 2), "$$21 and 4"),
        "bytes": regex.split(rb"[\x80-\xff]+", b"a\xff\xfeb"),
        "long": len(regex.match(r"(?:a|b)*", "ab" * 100_000).group()),
        "pickled": pickle.loads(pickle.dumps(regex.compile(r"[[a-z]--[aeiou]]+", regex.V1))).findall("scission"),
        "refusal": refusal,
    }

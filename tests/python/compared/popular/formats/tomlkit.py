import tomlkit


def call():
    document = tomlkit.parse(
        '# Settings\n[shop]\nname = "café"  # shown\nopened = 2026-01-02T03:04:05Z\nsizes = [1, 2]\n'
    )
    document["shop"]["name"] = "thé"
    document["shop"]["sizes"].append(3)
    document["stock"] = {"tea": 2.5}
    return tomlkit.dumps(document), document["shop"]["opened"].isoformat()

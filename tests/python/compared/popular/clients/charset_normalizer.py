from charset_normalizer import from_bytes

TEXTS = {
    "cp1251": "Съешь же ещё этих мягких французских булок, да выпей чаю. Это простой текст на русском языке.",
    "shift_jis": "これは日本語の文章です。文字コードを正しく判定できるかどうかを確かめます。",
    "utf_16": "Grüße aus Köln",
}


def call():
    matches = [from_bytes(text.encode(encoding)).best() for encoding, text in TEXTS.items()]
    return [[match.encoding, match.language, str(match)] for match in matches]

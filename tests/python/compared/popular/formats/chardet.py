import chardet

TEXTS = {
    "koi8-r": "Съешь же ещё этих мягких французских булок, да выпей чаю. Это простой текст на русском языке.",
    "euc-jp": "これは日本語の文章です。文字コードを正しく判定できるかどうかを確かめます。",
    "utf-8": "Grüße aus Köln",
}


def call():
    guesses = [chardet.detect(text.encode(encoding)) for encoding, text in TEXTS.items()]
    return [[guess["encoding"], guess["language"], round(guess["confidence"], 6)] for guess in guesses]

from markdown_it import MarkdownIt

TEXT = "# Café\n\n1. *one* ~~two~~ [link](/é)\n\n| a | b |\n|--:|---|\n| 1 | `2` |\n\n```py\nx < 1\n```\n"


def call():
    parser = MarkdownIt().enable(["table", "strikethrough"])
    return parser.render(TEXT), [token.type for token in parser.parse("> quote")]

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename


def call():
    formatter = HtmlFormatter(style="monokai", noclasses=True, linenos="inline")
    python = highlight("def f(x):\n    return f'é{x!r}'  # note\n", get_lexer_by_name("python"), formatter)
    return python, highlight("fn main() { 1u8; }", get_lexer_for_filename("main.rs"), HtmlFormatter())

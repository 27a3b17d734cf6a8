"""Rewrites a dependency's unguarded imports of modules that WASI lacks. See `scission_runtime.absent`."""

import ast
import re

_MODULES = ("ctypes", "curses", "fcntl", "grp", "mmap", "pty", "pwd", "readline", "resource", "termios", "tty")
#: Few files have such an import, and a syntax tree is slow to make.
_MENTION = re.compile(rf"(?:import|from) (?:[\w.]+, )*(?:{'|'.join(_MODULES)})\b".encode())


def delayed(source: bytes, filename: str) -> bytes | ast.Module:
    """Returns what to compile in place of the source. Line numbers stay the same."""
    if not _MENTION.search(source):
        return source
    tree = ast.parse(source, filename)
    tree.body = _rewrite_block(tree.body)
    return tree


def _rewrite_block(block: list[ast.stmt]) -> list[ast.stmt]:
    return [rewritten for statement in block for rewritten in _rewrite(statement)]


def _rewrite(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.If():
            statement.body, statement.orelse = _rewrite_block(statement.body), _rewrite_block(statement.orelse)
        case ast.Import(names):
            return [_rewrite_import(statement, alias) for alias in names]
        case ast.ImportFrom(str(module), names, 0) if _is_absent(module) and names[0].name != "*":
            return [_assignment(statement, alias.asname or alias.name, module, alias.name, False) for alias in names]
    return [statement]


def _rewrite_import(statement: ast.Import, alias: ast.alias) -> ast.stmt:
    if not _is_absent(alias.name):
        return ast.copy_location(ast.Import([alias]), statement)
    return _assignment(statement, alias.asname or alias.name.partition(".")[0], alias.name, None, not alias.asname)


def _is_absent(module: str) -> bool:
    return module.partition(".")[0] in _MODULES


def _assignment(original: ast.stmt, target: str, module: str, member: str | None, binds_top: bool) -> ast.stmt:
    call = f"__import__('scission_runtime.absent').absent.import_name({module!r}, {member!r}, {binds_top})"
    (assignment,) = ast.parse(f"{target} = {call}").body
    for node in ast.walk(assignment):
        ast.copy_location(node, original)
    return assignment

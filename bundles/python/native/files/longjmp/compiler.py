"""Usage: compiler.py CC FLAGS... -c SOURCE -o OBJECT

Compiles C in which longjmp unwinds by returning. LLVM turns longjmp into a call that sets `__THREW__`, and makes a
function that calls setjmp test that after each of its calls. This edits the assembly so that every other function
returns as soon as a call leaves `__THREW__` set.
"""

import re
import subprocess
import sys
from collections.abc import Iterator

SIGNATURE = re.compile(r"\s*\.functype\s+(\S+) \((.*)\) -> \((.*)\)")
#: A function that calls setjmp makes its calls through `invoke_SIGNATURE(function, arguments...)`.
INVOKE = re.compile(r"invoke_[vijfdV]+")
ZEROS = {"i32": "0", "i64": "0", "f32": "0.0", "f64": "0.0", "v128": "0, 0"}
GLOBALS = [".globaltype __memory_base, i32, immutable", ".globaltype __stack_pointer, i32"]


def early_return(result: str) -> list[str]:
    zero = [f"{result}.const {ZEROS[result]}"] if result else []
    threw = ["global.get __memory_base", "i32.const __THREW__@MBREL", "i32.add", "i32.load 0"]
    return [*threw, "if", *zero, "return", "end_if"]


def invoker(name: str, parameters: list[str], result: str) -> list[str]:
    """The functions that return early leave their frames on the stack, so this restores the stack pointer."""
    saved = len(parameters)
    return [
        f'.section .text.{name},"",@',
        f"{name}:",
        f".functype {name} ({', '.join(parameters)}) -> ({result})",
        ".local i32",
        "global.get __stack_pointer",
        f"local.set {saved}",
        *(f"local.get {index}" for index in [*range(1, saved), 0]),
        f"call_indirect __indirect_function_table, ({', '.join(parameters[1:])}) -> ({result})",
        f"local.get {saved}",
        "global.set __stack_pointer",
        "end_function",
    ]


def rewrite(lines: list[str]) -> Iterator[str]:
    result, invokers = "", []
    yield from GLOBALS
    for line in lines:
        operation, operand, *_ = [*line.replace(",", " ").split(maxsplit=2), "", ""]
        is_invoke = INVOKE.fullmatch(operand)
        if is_invoke and operation in (".import_module", ".import_name"):
            continue
        yield line
        if signature := SIGNATURE.match(line):
            # A function's own signature comes last before its code.
            result = signature[3]
            if is_invoke:
                invokers += invoker(operand, signature[2].split(", "), result)
        elif operation in ("call", "call_indirect") and not is_invoke:
            yield from early_return(result)
    yield from invokers


def main() -> None:
    compiler, *flags, _, source, _, output = sys.argv[1:]
    lower = [compiler, *flags, "-mllvm", "-enable-emscripten-sjlj", f"-MT{output}", "-S", source, "-o", "-"]
    assembly = subprocess.run(lower, check=True, stdout=subprocess.PIPE, text=True).stdout
    rewritten = "\n".join([*rewrite(assembly.split("\n")), ""])
    assemble = [compiler, "-msimd128", "-x", "assembler", "-c", "-", "-o", output]
    subprocess.run(assemble, check=True, input=rewritten, text=True)


if __name__ == "__main__":
    main()

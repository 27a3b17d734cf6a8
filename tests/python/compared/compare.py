"""Runs cases as functions and under native Python, and requires the same answers.

A folder is one function. It has a requirements.txt, in which each `# flags:` line asks for a run with those flags of
`function create`. The folder is one of two kinds:

- An application has main.py with `app`, and conversation.py, whose `talk(client)` returns what an httpx client saw.
- In any other folder each file is a case, which runs in a new instance. Its `call()` or `call(given)`, plain or async,
  returns JSON. For an HTTPS server at `given.url`, it defines `reply(request)`, which answers as a Flask view does. For
  another kind of server, it defines `listen(tls)`, which returns a port. caller.py says what else is given.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import table
from outcomes import Outcome

HERE = Path(__file__).parent.resolve()


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="cases, functions' folders, or folders of those")
    parser.add_argument("--cli", default="scission", help="the CLI, which finds its server through the environment")
    parser.add_argument("--router", required=True, help="the URL of that server's router")
    parser.add_argument("--env", default="python", help="the functions' environment")
    parser.add_argument("--table", type=Path, help="a page whose table says which cases must pass, and which fail")
    parser.add_argument("--keep", action="store_true", help="leave the functions on the server")
    parser.add_argument("--reuse", action="store_true", help="use the functions that --keep left, and leave them")
    return parser.parse_args()


def functions_in(path):
    """Yields each function's folder, with its cases."""
    if path.is_file():
        yield path.parent, [path]
        return
    for folder in sorted(file.parent for file in path.rglob("requirements.txt")):
        yield folder, [folder] if (folder / "main.py").exists() else sorted(folder.glob("*.py"))


def flag_sets(folder):
    lines = (folder / "requirements.txt").read_text().splitlines()
    return [line.removeprefix("# flags:").split() for line in lines if line.startswith("# flags:")] or [[]]


class Comparer:
    def __init__(self, options, work):
        self.options, self.work = options, work
        subprocess.run(["bash", HERE / "../../servers/certificates.sh"], cwd=work, check=True, capture_output=True)
        subprocess.run(["openssl", "genrsa", "-out", work / "rsa.key", "2048"], check=True, capture_output=True)

    def cli(self, *arguments):
        return subprocess.run([self.options.cli, *arguments], capture_output=True, text=True)

    def create(self, name, folder, flags):
        """Returns what the CLI printed if it failed."""
        source = Path(tempfile.mkdtemp(dir=self.work))
        if (folder / "main.py").exists():
            shutil.copytree(folder, source, dirs_exist_ok=True, ignore=shutil.ignore_patterns("conversation.py"))
        else:
            shutil.copy(HERE / "caller.py", source / "main.py")
            flags = ["--onceonly", *flags]
        pins = [line for file in HERE.glob("pins/*.txt") for line in file.read_text().splitlines() if "==" in line]
        (source / "pins.txt").write_text("\n".join(sorted(pins)))
        (source / "requirements.txt").write_text("-c pins.txt\n" + (folder / "requirements.txt").read_text())
        created = self.cli(
            *("function", "create", "--name", name, "--env", self.options.env, "--source-files", source),
            *("--host", f"{name}.test", "--prefix", "/", "--method", "GET,HEAD,POST,PUT,PATCH,DELETE,OPTIONS"),
            *("--allow-host", "localhost", "--allow-host", "127.0.0.1"),
            *("--fntimeout", "600", "--specializationtimeout", "600", *flags),
        )
        return created.returncode and created.stdout + created.stderr

    def delete(self, name):
        for kind in ("route", "function"):
            self.cli(kind, "delete", "--name", name)

    def run_case(self, case, name, is_deployed):
        """Each case has a process of its own, with none of the developer's settings or credentials."""
        home = tempfile.mkdtemp(dir=self.work)
        variables = {"HOME": home, "TMPDIR": home, "TZ": "UTC", "LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]}
        target = [self.options.router, f"{name}.test"] if is_deployed else []
        command = [sys.executable, "-B", "-Wignore", HERE / "both_sides.py"]
        ran = subprocess.run([*command, case, self.work, *target], env=variables, capture_output=True, text=True)
        outcome = Outcome.of_status(ran.returncode)
        return outcome, {Outcome.PASSES: "", Outcome.DIFFERS: ran.stdout, Outcome.FAILS_NATIVELY: ran.stderr}[outcome]

    def run_function(self, folder, cases, flags, number):
        """Yields each case with its outcome, and the reason if it did not pass."""
        name = f"{self.options.env}-{folder.parent.name}-{folder.name}-{number}".replace("_", "-")
        refusal = None
        if not self.options.reuse:
            self.delete(name)
            refusal = self.create(name, folder, flags)
        for case in cases:
            outcome, reason = self.run_case(case, name, not refusal)
            if refusal and outcome is Outcome.DIFFERS:
                reason = refusal
            elif outcome is Outcome.DIFFERS:
                reason += self.cli("function", "log", "--name", name, "--recordcount", "10").stdout
            yield case, outcome, reason
        if not (self.options.keep or self.options.reuse):
            self.delete(name)


def main():
    options, results = parse_options(), []
    with tempfile.TemporaryDirectory() as work:
        comparer = Comparer(options, Path(work))
        for folder, cases in (function for path in options.paths for function in functions_in(path.resolve())):
            for number, flags in enumerate(flag_sets(folder)):
                for case, outcome, reason in comparer.run_function(folder, cases, flags, number):
                    print(f"{case.parent.name}/{case.stem}", *flags, outcome.name.lower(), flush=True)
                    print(reason, end="", flush=True)
                    results.append((case.stem, outcome))
    if options.table:
        faults = table.faults(options.table.read_text(), dict(results))
    else:
        faults = [f"{name} does not pass" for name, outcome in results if outcome is not Outcome.PASSES]
    sys.exit("\n".join(faults if results else ["there are no cases"]) or None)


if __name__ == "__main__":
    main()

"""Builds wheels without making a bundle. Run it in bundles/python, where requirements.txt is installed."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from native import cache, libraries, recipe, toolchain


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m native", description=__doc__)
    parser.add_argument("bundle", type=Path, help="an unpacked python bundle, whose CPython will load the wheels")
    parser.add_argument("output", type=Path, help="the directory to copy the wheels to")
    parser.add_argument("names", nargs="*", help="the recipes to build (default: all)")
    parser.add_argument("--libraries", action="store_true", help="make the bundle's `native` directory instead")
    parser.add_argument("-j", "--jobs", type=int, default=os.process_cpu_count(), help="compilers to run at once")
    options = parser.parse_args()
    tools = toolchain.install(options.bundle / "library")
    if options.libraries:
        libraries.write(options.bundle / "python.wasm", tools, options.jobs, options.output)
        return
    for name in options.names or recipe.names():
        wheel = recipe.wheel(name, tools, options.jobs)
        cache.write_if_changed(options.output / wheel.name, wheel.read_bytes())
        print(options.output / wheel.name)


try:
    main()
except (cache.BuildError, subprocess.CalledProcessError) as error:
    sys.exit(f"error: {error}")

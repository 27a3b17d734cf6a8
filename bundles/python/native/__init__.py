"""Cross-builds the bundle's native wheels, and the libraries that extensions share. `__main__` is the command line."""

import sys
from pathlib import Path

# The builder has the reader of WebAssembly files.
sys.path.append(str(Path(__file__).parents[3] / "builders/python"))

"""The last steps before the interpreter's memory is saved as the component's image."""

import gc
import importlib
import json
import shutil
import sys
from pathlib import Path

import _clibs
from scission_runtime import fission, system
from scission_runtime.wasi import handles

#: Where componentize-py shows things while it builds, in the order of bundle.py's arguments.
_BUILD_PLACES = {"/python": system.LIBRARY, "/0": system.RUNTIME, "/1": system.BUNDLED}
_LIBRARY_COPY = "/2"
#: bundle.py reads this, to redirect libpython's calls to the SQLite in `_clibs`.
_SQLITE_SLOTS = Path("/3/sqlite_slots.json")
#: What most functions or builds would import anyway.
_AHEAD_OF_TIME = ("encodings.idna", "encodings.utf_8_sig", "importlib.metadata", "urllib.request", "zipfile")
#: The bundle has no files of the bindings, and componentize-py itself imports only those that define types.
_BINDINGS = ("wit_world.imports.instance_network",)


def finish() -> None:
    for name in (*_AHEAD_OF_TIME, *_BINDINGS):
        importlib.import_module(name)
    assert not sys._jit.is_available(), "with a JIT, leaving the interpreter does more than _frames expects"
    fission.warm_up()
    # The component keeps only the modules that were imported, so save the full standard library for the bundle.
    shutil.copytree("/python", _LIBRARY_COPY, dirs_exist_ok=True, copy_function=shutil.copyfile)
    _SQLITE_SLOTS.write_text(json.dumps(_clibs.sqlite_slots()))
    for module in list(sys.modules.values()):
        _relocate(module)
    settle()
    handles.offer_to_bindings()


def settle() -> None:
    """Freezes the heap. Otherwise each garbage collection would write to every object, and so copy the shared image."""
    gc.collect()
    gc.freeze()


def _relocate(module: object) -> None:
    spec = vars(module).get("__spec__")
    holders = (module, spec, getattr(spec, "loader", None))
    for fields in (vars(holder) for holder in holders if hasattr(holder, "__dict__")):
        for name in ("__file__", "__path__", "origin", "submodule_search_locations", "path"):
            value = fields.get(name)
            if isinstance(value, str):
                fields[name] = at_run_time(value)
            elif isinstance(value, list) and module is not sys:
                value[:] = map(at_run_time, value)


def at_run_time(path: str) -> str:
    top, slash, rest = path[1:].partition("/")
    return _BUILD_PLACES.get(path[:1] + top, path[:1] + top) + slash + rest

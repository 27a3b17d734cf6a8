"""The standard paths, and the setup that a new instance needs after starting from the saved image."""

import importlib.machinery as machinery
import logging
import os
import random
import sys
import tempfile
import time

from wit_world.imports import environment

from scission_runtime.wasi import handles

PACKAGE = "/userfunc/deployarchive"
LIBRARY = "/env/library"
BUNDLED = "/env/bundled"
CLIENT = "/env/client"
RUNTIME = "/env/runtime"
PRIVATE = "/env/private"
BUILDER = "/env/builder"
WHEELS = "/env/wheels"
NATIVE = "/env/native"


def wake() -> None:
    """Replaces the environment variables, paths and random state that the image kept from the bundle's build."""
    handles.restore()
    os.environ.clear()
    os.environ.update(HOME="/tmp")
    os.environ.update(environment.get_environment())
    time.tzset()
    sys.argv[:] = environment.get_arguments()
    os.chdir(environment.initial_cwd() or "/")
    tempfile.tempdir = "/tmp"
    random.seed()

    sys.path[:] = [LIBRARY, BUNDLED]
    sys.dont_write_bytecode = True
    sys.path_importer_cache.clear()
    # Leave out the loader of extension modules, because only those that the host has linked can be loaded.
    sys.path_hooks[-1] = machinery.FileFinder.path_hook(
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )

    # No handler is added, so that `logging.basicConfig` still takes effect.
    logging.root.setLevel(logging.INFO)
    if logging.lastResort:
        logging.lastResort.setLevel(logging.NOTSET)


def flush_output() -> None:
    sys.stdout.flush()
    sys.stderr.flush()

"""The component's exports. Everything that this file imports is imported once, when the bundle is built."""

import random
import sys

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.server import Abilities
from wit_world.imports.types import IncomingRequest, ResponseOutparam

import _clibs
from scission_runtime import entropy, image, loader, numpy_random, system
from scission_runtime.threads import scheduler


class Loader(exports.Loader):
    def specialize(self, entry_point: str) -> None:
        system.wake()
        entropy.watch(True)
        diagnostic = scheduler.run(lambda: loader.load(entry_point))
        entropy.watch(False)
        if diagnostic is not None:
            raise Err([diagnostic])


class Snapshots(exports.Snapshots):
    def suspend(self) -> bool:
        package = entropy.drawn_by_dependency() or (None if numpy_random.prepare_to_reseed() else "numpy.random")
        if package:
            print(
                f"the function has no snapshot, so each instance loads it afresh: {package} drew secure random bytes "
                "while loading, which all instances would share",
                file=sys.stderr,
                flush=True,
            )
            return False
        loader.prepare_snapshot()
        image.settle()
        return True

    def resume(self) -> None:
        random.seed()
        if "_sqlite3" in sys.modules:
            _clibs.sqlite_reseed()
        numpy_random.reseed()


class IncomingHandler(exports.IncomingHandler):
    def handle(self, request: IncomingRequest, response_out: ResponseOutparam) -> None:
        loader.serve(request, response_out)


class Server(exports.Server):
    def describe(self) -> Abilities:
        return loader.describe()

    def run(self) -> None:
        scheduler.run(loader.serve_many)


class Run(exports.Run):
    def run(self) -> None:
        system.wake()
        sys.path.append(system.BUILDER)
        from scission_builder.build import main

        succeeded = scheduler.run(lambda: main(sys.argv))
        system.flush_output()
        if not succeeded:
            raise Err(None)


entropy.install()
numpy_random.install()
image.finish()

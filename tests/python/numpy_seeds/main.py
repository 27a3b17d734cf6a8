"""Makes numpy's generators while loading, as the variable LOADING says, and draws from them in each request."""

import gc
import os
import time

import numpy as np

loaded_at = time.time_ns()
unseeded = {"default": np.random.default_rng(), "legacy": np.random.RandomState(), "reset": np.random.RandomState(1)}
unseeded["child"] = unseeded["default"].spawn(1)[0]
unseeded["reset"].seed()
seeded = {"default": np.random.default_rng(7), "legacy": np.random.RandomState(7)}
match os.environ["LOADING"]:
    case "unseeded":
        unseeded["global"] = np.random
    case "seeded":
        np.random.seed(7)
        seeded["global"] = np.random
    case "frozen":
        gc.freeze()
    case "jumped":
        unseeded["jumped"] = np.random.Generator(np.random.PCG64().jumped())
# A legacy generator makes normal deviates in pairs, and now holds the second.
for generator in [*unseeded.values(), *seeded.values()]:
    generator.normal()


def main():
    return {
        "loaded_at": str(loaded_at),
        "unseeded": {name: generator.normal() for name, generator in unseeded.items()},
        "seeded": {name: f"{generator.normal():.6f}" for name, generator in seeded.items()},
    }

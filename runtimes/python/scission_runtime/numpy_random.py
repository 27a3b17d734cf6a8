"""Gives new seeds, in each instance of a snapshot, to the numpy generators that were left unseeded while loading.

A generator is unseeded if its next numbers are in the stream of a seed that numpy drew for itself. One that the
function seeded is left alone. Where this cannot be told, the function gets no snapshot.
"""

import copy
import gc
import sys
from typing import Any

from scission_runtime import entropy
from scission_runtime.wasi.imports import after_import

#: Each stream is searched this far, in blocks that add little to the snapshot.
_BLOCK, _BLOCKS = 8192, 128
#: More seeds than this would take too long to search.
_MAX_SEEDS = 20

#: The seeds that numpy drew while the function loaded.
_drawn: set[int] = set()
#: Each unseeded bit generator with its `SeedSequence`.
_unseeded: list[tuple[Any, Any]] = []
#: The `RandomState` objects over those, which may each hold a spare normal deviate.
_legacy: list[Any] = []


def install() -> None:
    after_import("numpy.random.bit_generator", lambda module: setattr(module, "randbits", _draw))


def prepare_to_reseed() -> bool:
    """Finds the unseeded generators. Returns whether `reseed` will leave no drawn seed in use."""
    if not _drawn:
        return True
    random: Any = sys.modules.get("numpy.random")
    if random is None or len(_drawn) > _MAX_SEEDS:
        return False
    gc.collect()
    kinds = (random.BitGenerator, random.SeedSequence, random.RandomState)
    # `isinstance` would ask lazy proxies for their class, and so evaluate them.
    found = [value for value in gc.get_objects() if issubclass(type(value), kinds)]
    generators, sequences, legacy = ([value for value in found if isinstance(value, kind)] for kind in kinds)
    # numpy makes this generator first, so it is missing if the function has hidden any with `gc.freeze`.
    if not any(state is random.mtrand._rand for state in legacy):
        return False
    if any(not type(generator).__module__.startswith("numpy.") for generator in generators):
        return False
    sequences = [sequence for sequence in sequences if type(sequence.entropy) is int and sequence.entropy in _drawn]
    for sequence in sequences:
        users = [generator for generator in generators if generator.seed_seq is sequence]
        if not users or any(not _following(type(user)(sequence), [user]) for user in users):
            return False
        _unseeded.extend((user, sequence) for user in users)
    # The legacy `seed` keeps no sequence, whether it was given a seed or drew one.
    unknown = [
        generator for generator in generators if generator.seed_seq is None and type(generator) is random.MT19937
    ]
    for sequence in map(random.SeedSequence, _drawn - {sequence.entropy for sequence in sequences}):
        _unseeded.extend((generator, sequence) for generator in _following(random.MT19937(sequence), unknown))
    _legacy.extend(state for state in legacy if any(state._bit_generator is generator for generator, _ in _unseeded))
    return True


def reseed() -> None:
    # Generators that shared a seed still do.
    seeds = {old.entropy: _draw(old.pool_size * 32) for _, old in _unseeded}
    for generator, old in _unseeded:
        sequence = type(old)(**old.state | {"entropy": seeds[old.entropy]})
        generator.__setstate__((type(generator)(sequence).state, sequence))
    for state in _legacy:
        state.set_state(state.get_state(legacy=False) | {"has_gauss": 0})


def _draw(bits: int) -> int:
    seed = int.from_bytes(entropy.unwatched_bytes(bits // 8))
    if entropy.is_watching():
        _drawn.add(seed)
    return seed


def _following(stream: Any, generators: list[Any]) -> list[Any]:
    """Returns those of the bit generators whose next numbers are in the stream."""
    # The legacy seeding may start a Mersenne Twister anywhere in its first 624 numbers, which its constructor skips.
    remaining = [(generator, copy.deepcopy(generator).random_raw(628)[624:].tobytes()) for generator in generators]
    found, window = [], b""
    for _ in range(_BLOCKS):
        if not remaining:
            break
        window = window[-32:] + stream.random_raw(_BLOCK).tobytes()
        found += [generator for generator, numbers in remaining if numbers in window]
        remaining = [(generator, numbers) for generator, numbers in remaining if generator not in found]
    return found

import dataclasses
import pickle

import cloudpickle


def call():
    factor = 3

    @dataclasses.dataclass
    class Point:
        x: int

        def scaled(self):
            return self.x * factor

    point, function = pickle.loads(cloudpickle.dumps((Point(2), lambda number: number + factor)))
    return point.scaled(), dataclasses.asdict(point), function(1)

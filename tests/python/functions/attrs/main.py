import attrs


@attrs.frozen(order=True)
class Point:
    x: int = attrs.field(converter=int, validator=attrs.validators.ge(0))
    tags: list = attrs.Factory(list)


def main():
    try:
        Point(-1)
    except ValueError as error:
        return [attrs.asdict(Point("1")), repr(max(Point(1), Point(2))), str(error)]

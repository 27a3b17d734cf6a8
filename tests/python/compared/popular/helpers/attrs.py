import attrs


@attrs.frozen(order=True)
class Item:
    name: str = attrs.field(validator=attrs.validators.min_len(2))
    price: float = attrs.field(converter=float)
    tags: list = attrs.Factory(list)


def call():
    try:
        Item("a", 1)
    except ValueError as error:
        refusal = str(error)
    item = Item("tea", "2.5")
    return sorted([item, attrs.evolve(item, price=1)]), attrs.asdict(item), refusal

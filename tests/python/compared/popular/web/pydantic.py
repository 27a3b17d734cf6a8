from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, ValidationError


class Order(BaseModel):
    id: int
    at: datetime
    tags: list[Annotated[str, Field(max_length=3)]] = []


def call():
    try:
        Order(id="x", at="soon", tags=["long"])
    except ValidationError as error:
        refusal = str(error)
    orders = TypeAdapter(list[Order]).validate_json('[{"id": "1", "at": 1767323045, "tags": ["é"]}]')
    return orders[0].model_dump_json(), Order.model_json_schema(), refusal

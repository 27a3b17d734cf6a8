import datetime

import pydantic


class Order(pydantic.BaseModel):
    id: int
    placed: datetime.date
    site: pydantic.HttpUrl | None = None


def main():
    try:
        Order(id="x", site="no")
    except pydantic.ValidationError as error:
        return [Order(id="1", placed="2024-01-02").json(), error.errors(), Order.schema()]

import httpx
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Item(BaseModel):
    name: str
    price: float


@app.put("/items/{number}")
def replace(number: int, item: Item):
    return {"number": number, "item": item}


async def call():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://shop") as client:
        responses = [await client.put("/items/1", json={"name": "é", "price": price}) for price in ("2.5", "free")]
        return [[response.status_code, response.json()] for response in responses], app.openapi()

"""A FastAPI application with pydantic 2's models, validators and errors."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, Request, Response, UploadFile
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import StreamingResponse
from fastapi.security import OAuth2PasswordBearer
from pydantic import BaseModel, Field, HttpUrl, computed_field, field_validator

LOADED = time.time_ns()


@asynccontextmanager
async def lifespan(_app):
    yield {"currency": "€"}


app = FastAPI(title="Shop", lifespan=lifespan)
app.add_middleware(CORSMiddleware, allow_origins=["https://shop.example"], allow_methods=["*"])


class Size(StrEnum):
    SMALL = "small"
    LARGE = "large"


class Card(BaseModel):
    kind: Literal["card"]
    number: str = Field(pattern=r"^\d{4}$")


class Invoice(BaseModel):
    kind: Literal["invoice"]
    due: date


class Line(BaseModel):
    name: str = Field(min_length=2)
    price: Decimal = Field(gt=0, decimal_places=2)
    count: int = 1
    size: Size = Size.SMALL

    @field_validator("name")
    @classmethod
    def title(cls, name):
        if name.isdigit():
            raise ValueError("a name needs letters")
        return name.title()


class Order(BaseModel):
    id: UUID
    placed: datetime
    within: timedelta
    callback: HttpUrl | None = Field(None, alias="callbackUrl")
    lines: list[Line]
    payment: Card | Invoice = Field(discriminator="kind")

    @computed_field
    def total(self) -> Decimal:
        return sum(line.price * line.count for line in self.lines)


def session():
    steps = ["opened"]
    yield steps
    steps.append("closed")


async def user(token: Annotated[str, Depends(OAuth2PasswordBearer("token"))], steps: Annotated[list, Depends(session)]):
    if token != "secret":
        raise HTTPException(403, {"reason": "unknown token"})
    steps.append("authenticated")
    return "ada"


@app.middleware("http")
async def stamp(request, call_next):
    response = await call_next(request)
    response.headers["x-path"] = request.url.path
    return response


@app.get("/loaded")
async def loaded():
    return LOADED


@app.get("/items/{number}")
def item(request: Request, number: int, tag: Annotated[list[str], Query(max_length=2)], size: Size | None = None):
    return {"number": number, "tags": tag, "size": size, "currency": request.state.currency}


@app.post("/orders", status_code=201)
async def place(order: Order) -> Order:
    await asyncio.sleep(0.001)
    return order


@app.get("/me")
def me(name: Annotated[str, Depends(user)], steps: Annotated[list, Depends(session)]):
    return {"name": name, "steps": steps}


@app.get("/visit")
def visit(response: Response, x_probe: Annotated[float, Header()], visits: Annotated[int, Cookie()] = 0):
    response.set_cookie("visits", str(visits + 1))
    return {"probe": x_probe, "visits": visits}


@app.post("/token")
def token(username: Annotated[str, Form()], age: Annotated[int, Form(ge=18)]):
    return {"username": username, "age": age}


@app.post("/files")
async def files(file: UploadFile, note: Annotated[str, Form()]):
    content = await file.read()
    return {"name": file.filename, "length": len(content), "end": content[-4:], "note": note}


@app.get("/lines")
def lines():
    return StreamingResponse((f"{number}\n" for number in range(3)), media_type="text/plain")

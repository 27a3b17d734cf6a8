"""A chat in FastAPI, whose members also hear what is posted over HTTP."""

from typing import Annotated

from fastapi import Body, Depends, FastAPI, HTTPException, WebSocket, WebSocketDisconnect

app = FastAPI()


class ConnectionManager:
    def __init__(self):
        self.members = []

    async def broadcast(self, text):
        for member in list(self.members):
            await member.send_text(text)


manager = ConnectionManager()


def known(name: str):
    if name == "stranger":
        raise HTTPException(401, "members only")
    return name


@app.websocket("/chat/{name}")
async def chat(websocket: WebSocket, name: Annotated[str, Depends(known)]):
    await websocket.accept()
    manager.members.append(websocket)
    await manager.broadcast(f"{name} came")
    try:
        while True:
            await manager.broadcast(f"{name}: {await websocket.receive_text()}")
    except WebSocketDisconnect as disconnect:
        manager.members.remove(websocket)
        await manager.broadcast(f"{name} left with {disconnect.code}")


@app.post("/news")
async def news(text: Annotated[str, Body()]):
    await manager.broadcast(text)
    return len(manager.members)

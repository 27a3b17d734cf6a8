import { once } from "node:events";

import WebSocket from "ws";

import { answer, mock } from "./_shared.js";

export default answer(async () => {
  const socket = new WebSocket(`${mock.replace("http", "ws")}/ws`);
  await once(socket, "open");
  socket.send("é".repeat(1000));
  const [data, isBinary] = await once(socket, "message");
  socket.close(1000);
  return [String(data), isBinary, socket.extensions, (await once(socket, "close"))[0]];
});

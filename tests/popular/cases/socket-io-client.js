import { io } from "socket.io-client";

import { answer, mock } from "./_shared.js";

export default answer(() => Promise.all([["polling", "websocket"], ["websocket"]].map(async (transports) => {
  const socket = io(mock, { transports, forceNew: true });
  const reply = await socket.timeout(20_000).emitWithAck("shout", "é");
  socket.disconnect();
  return reply;
})));

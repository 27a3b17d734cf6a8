// The global WebSocket, against frames that `peer` (native.js) sends as they are.

import { cases, eventsOf } from "./_shared.js";

const open = (peer, frames = "") => new WebSocket(`ws://${peer}/?bytes=${Buffer.from(frames, "latin1").toString("hex")}`);
const CLOSE = "\x88\x05\x0f\xa0bye";

function nameOf(work) {
  try {
    return work() ?? "no error";
  } catch (error) {
    return error.name;
  }
}

export default cases({
  fragments: ({ peer }) => eventsOf(open(peer, "\x01\x02a\xc3\x89\x01!\x80\x02\xa9b")),
  blob: ({ peer }) => eventsOf(open(peer, `\x82\x02\x01\x02${CLOSE}`)),
  arrayBuffer: ({ peer }) => eventsOf(Object.assign(open(peer, `\x02\x01\x01\x80\x01\x02${CLOSE}`), { binaryType: "arraybuffer" })),
  closeWithoutCode: ({ peer }) => eventsOf(open(peer, "\x88\x00")),
  async hangUp({ peer }) {
    const socket = open(peer);
    return (await eventsOf(socket, () => socket.send("a"))).at(-1);
  },
  invalidText: async ({ peer }) => (await eventsOf(open(peer, "\x81\x01\xff"))).slice(0, 2),
  impostor: ({ peer }) => eventsOf(new WebSocket(`ws://${peer}/impostor`)).catch(() => "refused"),
  async mistakes({ peer }) {
    const socket = open(peer, CLOSE);
    const constructions = [["ftp://a.test"], ["nonsense"], [`ws://${peer}/#`], [`ws://${peer}`, ["a", "a"]], [`ws://${peer}`, "a b"]];
    const calls = [() => socket.send("early"), () => socket.close(1001), () => socket.close(1000, "é".repeat(62))];
    const names = [...constructions.map((values) => () => new WebSocket(...values)), ...calls].map(nameOf);
    const state = [socket.readyState, socket.binaryType, socket.bufferedAmount, socket.extensions, socket.onopen, WebSocket.CLOSING, socket.OPEN];
    await eventsOf(socket);
    return [names, state, nameOf(() => socket.send("late"))];
  },
});

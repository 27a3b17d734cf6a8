// Enough of each database's protocol for a driver to connect and query. The SQL servers answer with the query itself.

import { BSON } from "mongodb";

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const littleEndian = (number, size) => Array.from({ length: size }, (_, index) => Math.floor(number / 256 ** index) % 256);
const bigEndian = (number, size) => littleEndian(number, size).reverse();

/** Calls back with each whole message. `sizeOf` is given at least five bytes. */
function onMessages(socket, sizeOf, handle) {
  let pending = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    pending = bytes(pending, chunk);
    while (pending.length >= 5 && pending.length >= sizeOf(pending)) {
      const message = pending.subarray(0, sizeOf(pending));
      pending = pending.subarray(message.length);
      handle(message);
    }
  });
}

const collections = {};

function runMongoCommand({ insert, documents, find, filter }) {
  if (insert) return { n: (collections[insert] = documents).length };
  if (!find) return { ismaster: true, isWritablePrimary: true, minWireVersion: 0, maxWireVersion: 21 };
  // Reading empties the collection, so that one side cannot find what the other wrote.
  const firstBatch = collections[find].splice(0).filter((document) => Object.entries(filter).every(([key, value]) => document[key] === value));
  return { cursor: { id: BSON.Long.ZERO, ns: `test.${find}`, firstBatch } };
}

/** After the command's own document, a section may hold a named list of further ones. */
function readMongoCommand(message) {
  const documents = [];
  let offset = BSON.deserializeStream(message, 21, 1, documents, 0, {});
  const command = documents.pop();
  if (offset === message.length) return command;
  const nameEnd = message.indexOf(0, offset + 5);
  command[message.toString("utf8", offset + 5, nameEnd)] = documents;
  for (offset = nameEnd + 1; offset < message.length; ) offset = BSON.deserializeStream(message, offset, 1, documents, documents.length, {});
  return command;
}

export function mongodb(socket) {
  const [OP_REPLY, OP_MSG] = [1, 2013];
  onMessages(socket, (start) => start.readInt32LE(), (message) => {
    // Only the first greeting has the older form.
    const isModern = message.readInt32LE(12) === OP_MSG;
    const result = BSON.serialize({ ok: 1, ...runMongoCommand(isModern ? readMongoCommand(message) : {}) });
    const body = bytes(isModern ? Buffer.alloc(5) : bytes(Buffer.alloc(16), littleEndian(1, 4)), result);
    socket.write(bytes(littleEndian(16 + body.length, 4), Buffer.alloc(4), message.subarray(4, 8), littleEndian(isModern ? OP_MSG : OP_REPLY, 4), body));
  });
}

export function mysql(socket) {
  const [QUIT, QUERY, OK, EOF] = [1, 3, [0, 0, 0, 2, 0, 0, 0], [0xfe, 0, 0, 2, 0]];
  const send = (first, ...packets) => socket.write(bytes(...packets.map((packet, index) => bytes(littleEndian(packet.length, 3), [first + index], packet))));
  const counted = (value) => bytes([Buffer.byteLength(value)], value);
  const column = bytes(...["def", "", "", "", "sql", ""].map(counted), [12, 33, 0, 255, 0, 0, 0, 0xfd, 0, 0, 0, 0, 0]);
  send(0, bytes([10], "5.7.0\0", littleEndian(1, 4), "12345678\0", [0xff, 0xf7, 33, 2, 0, 0, 0, 21], Buffer.alloc(10), "123456789012\0"));
  onMessages(socket, (start) => 4 + start.readUIntLE(0, 3), (message) => {
    const [sequence, command] = message.subarray(3);
    if (sequence === 0 && command === QUIT) socket.end();
    else if (sequence === 0 && command === QUERY) send(1, [1], column, EOF, counted(message.subarray(5)), EOF);
    else send(sequence + 1, OK);
  });
}

export function postgres(socket) {
  const TEXT = 25;
  const send = (type, ...parts) => socket.write(bytes(type, bigEndian(4 + bytes(...parts).length, 4), ...parts));
  let sql;
  function sendRow(parameters) {
    send("T", [0, 2], ...["sql", "parameters"].map((name) => bytes(`${name}\0`, Buffer.alloc(6), bigEndian(TEXT, 4), Buffer.alloc(8))));
    send("D", [0, 2], ...[sql, parameters].map((value) => bytes(bigEndian(Buffer.byteLength(value), 4), value)));
    send("C", "SELECT 1\0");
  }
  // Only the first message has no type, and it starts with a zero.
  onMessages(socket, (start) => (start[0] ? 1 + start.readInt32BE(1) : start.readInt32BE()), (message) => {
    const [type, body] = [String.fromCharCode(message[0]), message.subarray(5)];
    if (type === "\0") send("R", Buffer.alloc(4));
    if (type === "Q" || type === "P") sql = String(body).split("\0").find(Boolean);
    if (type === "Q" || type === "B") sendRow(type === "B" ? body.toString("hex") : "");
    if ("\0QS".includes(type)) send("Z", "I");
    if (type === "X") socket.end();
  });
}

export function redis(socket) {
  const values = new Map();
  const get = (key) => (values.has(key) ? `$${Buffer.byteLength(values.get(key))}\r\n${values.get(key)}` : "_");
  socket.setEncoding("utf8").on("data", (commands) => {
    for (const command of commands.split(/^\*\d+\r\n/m).slice(1)) {
      const [name, key, value] = command.split("\r\n").filter((_, index) => index % 2);
      if (name === "SET") values.set(key, value);
      socket.write(`${name === "GET" ? get(key) : name === "HELLO" ? "%1\r\n+proto\r\n:3" : "+OK"}\r\n`);
    }
  });
}

// Keeps apart the connections of the ws package, which nearly every server uses. It is written for Node, where an exception
// ends the process and no work belongs to a request. Both functions do nothing if its private members are not as expected.
"use strict";

const native = require("../internal/native.js");

const io = native.group("io");
const timers = native.group("timers");

/** How long ws may take to inflate and deliver what it had received when its connection broke. */
const INFLATING_MILLISECONDS = 1000;

/**
 * Returns the package's WebSocket, if it has taken the socket.
 * @param {object} socket
 */
function connectionOn(socket) {
  const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === "websocket");
  return key && Reflect.get(socket, key);
}

/**
 * An exception in a listener leaves ws halfway through a read, which it waits for before it emits `close`. The program
 * would never learn that the connection has gone.
 * @param {object} socket one that has broken
 */
function closeIfStuck(socket) {
  const connection = connectionOn(socket);
  const state = connection?._receiver?._writableState;
  if (state?.writing) timers.start(() => connection.readyState === connection.CLOSED || connection.emitClose?.(), state.sync ? 0 : INFLATING_MILLISECONDS);
}

/**
 * ws has one queue for all compression, so a message would be delivered as the work of whichever connection came before it.
 * @param {object} socket
 * @param {number} id its exchange's
 */
function inflateApart(socket, id) {
  const extension = connectionOn(socket)?._extensions?.["permessage-deflate"];
  const decompress = extension?.decompress;
  if (!decompress) return;
  /** @type {(data: Buffer, isLast: boolean, done: Function) => void} */
  extension.decompress = (data, isLast, done) => decompress.call(extension, data, isLast, (/** @type {unknown[]} */ ...results) => io.later(id, () => done(...results)));
}

module.exports = { closeIfStuck, inflateApart };

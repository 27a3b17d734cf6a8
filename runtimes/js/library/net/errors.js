// The network's errors, in the forms that Node gives them.
"use strict";

const { coded } = require("../internal/errors.js");

const ACCESS_DENIED = "ERR_ACCESS_DENIED";

/** Linux's numbers, and libuv's for lookups. @type {Record<string, number | undefined>} */
const NUMBERS = { EAI_AGAIN: -3001, EAI_FAIL: -3004, ENOTFOUND: -3008, EINVAL: -22, EMFILE: -24, EPIPE: -32, EAFNOSUPPORT: -97, EADDRNOTAVAIL: -99, ECONNABORTED: -103, ECONNRESET: -104, ETIMEDOUT: -110, ECONNREFUSED: -111, EHOSTUNREACH: -113, ECANCELED: -125 };

/** @type {(syscall: string, code: string, subject?: string, details?: object) => NodeJS.ErrnoException} */
const systemError = (syscall, code, subject, details) => Object.assign(new Error(`${syscall} ${code}${subject ? ` ${subject}` : ""}`), { errno: NUMBERS[code], code, syscall }, details);

/**
 * The error for a destination that the function may not reach. A lookup knows no port.
 * @param {string} host
 * @param {number | "PORT"} port
 */
function refusal(host, port) {
  const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  return coded(Error, ACCESS_DENIED, `a connection to ${host} was refused, as it is not an allowed host; grant it with --allow-host ${authority}`);
}

/** @param {any} port */
function checkedPort(port, name = "Port") {
  const isNumeric = typeof port === "number" || (typeof port === "string" && port.trim() !== "");
  if (isNumeric && Number(port) === Number(port) >>> 0 && Number(port) <= 0xffff) return Number(port);
  throw coded(RangeError, "ERR_SOCKET_BAD_PORT", `${name} should be >= 0 and < 65536. Received ${port}.`);
}

module.exports = { ACCESS_DENIED, checkedPort, refusal, systemError };

// From the options of `connect` to an open TCP channel: the lookup, and an attempt at each address.
"use strict";

const native = require("../internal/native.js");
const { coded, integer, unsupported, wrongType } = require("../internal/errors.js");
const { ACCESS_DENIED, checkedPort, refusal, systemError } = require("./errors.js");
const { isIP } = require("./ip.js");
const TcpChannel = require("./tcp.js");

/** Node raises a shorter limit on an attempt to this. */
const LEAST_ATTEMPT_MILLISECONDS = 10;

const defaults = { autoSelectFamily: true, attemptTimeout: 250 };

/** @typedef {import("../dns/lookup.js").Found} Found */

/** @type {(name: string, value: unknown) => number} */
const checkedAttemptTimeout = (name, value) => Math.max(integer(name, value, 1), LEAST_ATTEMPT_MILLISECONDS);

/**
 * Reads the three forms of the arguments of `connect`.
 * @param {any[]} values
 * @returns {[options: any, callback: (() => void) | undefined]}
 */
function parseArguments(values) {
  const [first, second] = values;
  if (Array.isArray(first)) return parseArguments(first);
  const callback = values.findLast((value) => typeof value === "function");
  if (typeof first === "object" && first) return [first, callback];
  if (typeof first === "string" && !(Number(first) >= 0)) return [{ path: first }, callback];
  return [{ port: first, ...(typeof second === "string" && { host: second }) }, callback];
}

/** Returns an error for options that are valid in Node, and cannot be honoured. @param {any} options */
function unsupportedOption({ path, localAddress, localPort }) {
  if (path) return unsupported(`A Unix socket (${path})`, "connect to a host and a port");
  if (localPort || (localAddress && !["0.0.0.0", "::"].includes(localAddress))) return unsupported("Choosing a socket's localAddress or localPort", "remove the option");
  return undefined;
}

/** Drops repeats, and alternates the families, beginning with the first address's. @param {Found[]} found */
function interleave(found) {
  const distinct = [...new Map(found.map((one) => [one.address, one])).values()];
  const [first, second] = [true, false].map((isFirst) => distinct.filter(({ family }) => (family === found[0].family) === isFirst));
  return distinct.flatMap((_, index) => [first[index], second[index]]).filter(Boolean);
}

class Dial {
  /** As `address:port`. @type {string[] | undefined} */
  attempted;
  #socket;
  #options;
  #done;
  #host;
  #port;
  #attemptTimeout;
  #isCancelled = false;
  /** @type {TcpChannel | undefined} */
  #channel;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {NodeJS.ErrnoException[]} */
  #errors = [];

  /**
   * Throws if an option is invalid.
   * @param {NodeJS.EventEmitter} socket gets the events of the lookup and the attempts
   * @param {any} options
   * @param {(outcome: TcpChannel | Error) => void} done
   */
  constructor(socket, options, done) {
    const { port, path, host, lookup } = options;
    if (port === undefined && !path) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "options" or "port" or "path" argument must be specified');
    if (!path && typeof port !== "number" && typeof port !== "string") throw wrongType("options.port", "one of type number or string", port);
    if (host && typeof host !== "string") throw wrongType("options.host", "of type string", host);
    if (lookup && typeof lookup !== "function") throw wrongType("options.lookup", "of type function", lookup);
    this.#socket = socket;
    this.#options = options;
    this.#done = done;
    this.#host = host || "localhost";
    this.#port = path ? 0 : checkedPort(port);
    this.#attemptTimeout = checkedAttemptTimeout("options.autoSelectFamilyAttemptTimeout", options.autoSelectFamilyAttemptTimeout ?? defaults.attemptTimeout);
  }

  start() {
    const [host, options] = [this.#host, this.#options];
    const obstacle = unsupportedOption(options);
    if (obstacle) return process.nextTick(() => this.#finish(obstacle));
    if (isIP(host)) return process.nextTick(() => this.#attempt([{ address: host, family: isIP(host) }]));
    const all = (options.autoSelectFamily ?? defaults.autoSelectFamily) && options.family !== 4 && options.family !== 6;
    // Packages that cache lookups replace the module's function.
    const lookup = options.lookup ?? native.requireFor("")("node:dns").lookup;
    /** @type {(error: Error | null, address: any, family: number) => void} */
    const answered = (error, address, family) => process.nextTick(() => this.#lookedUp(error, all ? address : [{ address, family }]));
    lookup(host, { family: options.family, hints: options.hints ?? 0, ...(all && { all }) }, answered);
  }

  cancel() {
    this.#isCancelled = true;
    clearTimeout(this.#timer);
    this.#channel?.close();
  }

  /** @param {TcpChannel | Error} outcome */
  #finish(outcome) {
    if (!this.#isCancelled) this.#done(outcome);
  }

  /** @param {NodeJS.ErrnoException | null} error @param {Found[]} found */
  #lookedUp(error, found) {
    if (this.#isCancelled) return;
    if (error) {
      const cause = error.code === ACCESS_DENIED ? refusal(this.#host, this.#port) : error;
      this.#socket.emit("lookup", cause, undefined, undefined, this.#host);
      return this.#finish(cause);
    }
    const answers = Array.isArray(found) ? found : [];
    for (const { address, family } of answers) this.#socket.emit("lookup", null, address, family, this.#host);
    const valid = answers.filter(({ address }) => isIP(address));
    if (valid.length === 0) return this.#finish(coded(TypeError, "ERR_INVALID_IP_ADDRESS", `Invalid IP address: ${answers[0]?.address}`));
    if (valid.length > 1) this.attempted = [];
    this.#attempt(interleave(valid));
  }

  /** @param {Found[]} candidates */
  #attempt([{ address, family }, ...rest]) {
    if (this.#isCancelled) return;
    const port = this.#port;
    const failure = (/** @type {string} */ code) => (code === ACCESS_DENIED ? refusal(this.#host, port) : systemError("connect", code, `${address}:${port}`, { address, port }));
    const next = (/** @type {Error} */ error) => {
      this.#errors.push(error);
      if (rest.length > 0) this.#attempt(rest);
      else this.#finish(this.#combinedError());
    };
    if (this.#options.blockList?.check(address, `ipv${family}`)) return next(coded(Error, "ERR_IP_BLOCKED", `IP(${address}) is blocked by net.BlockList`));

    const channel = (this.#channel = new TcpChannel(address, port));
    channel.open((code) => {
      clearTimeout(this.#timer);
      if (!code) return this.#finish(channel);
      const error = failure(code);
      this.#socket.emit("connectionAttemptFailed", address, port, family, error);
      next(error);
    });
    if (rest.length > 0) {
      this.#timer = setTimeout(() => {
        channel.close();
        this.#socket.emit("connectionAttemptTimeout", address, port, family);
        next(failure("ETIMEDOUT"));
      }, this.#attemptTimeout);
    }
    this.attempted?.push(`${address}:${port}`);
    this.#socket.emit("connectionAttempt", address, port, family);
  }

  /** An AggregateError has no message, which would hide a missing grant. */
  #combinedError() {
    const [first] = this.#errors;
    if (this.#errors.length === 1 || this.#errors.every(({ code }) => code === ACCESS_DENIED)) return first;
    return Object.assign(new AggregateError(this.#errors), { code: first.code });
  }
}

module.exports = { Dial, checkedAttemptTimeout, defaults, parseArguments };

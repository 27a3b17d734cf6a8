// One outgoing request. Both fetch and Node's clients are built on this.
"use strict";

const { nextChunk, ready } = require("./chunks.js");
const native = require("./native.js");

const outgoing = native.group("outgoing");

/** The most that the host accepts in one write. Passing more would only copy it needlessly. */
const WRITE_BYTES = 1 << 20;

/**
 * Applies Node's TLS options and variables to the request that `send` starts, and to no other.
 * @template T
 * @param {any} options
 * @param {() => T} send
 */
function withTls(options, send) {
  if (!options && !process.env.NODE_EXTRA_CA_CERTS && process.env.NODE_TLS_REJECT_UNAUTHORIZED !== "0") return send();
  const { configFor, isDefault } = require("../tls/config.js");
  const { useTls } = native.group("httpClient");
  useTls(isDefault(options ?? {}) ? undefined : configFor(options ?? {}, true), options?.servername);
  try {
    return send();
  } finally {
    useTls(undefined, undefined);
  }
}

class Outgoing {
  #url;
  #responseHandle;
  #bodyHandle;
  /** What Content-Length says, less what has been given to `write`. */
  #bytesOwed;
  /** Functions that close the handles. They also run if this is garbage collected with the response unread. */
  #closers;
  /** @type {{ reason: unknown } | undefined} */
  #abortion;

  /**
   * @param {string} method
   * @param {Pick<URL, "protocol" | "hostname" | "port" | "host" | "origin">} url
   * @param {string} path
   * @param {string[]} headers names in lower case and values, by turns
   * @param {boolean} hasBody
   * @param {any} [tls] Node's TLS options
   */
  constructor(method, url, path, headers, hasBody, tls = undefined) {
    // Scission writes the Host header from the URL, unless it is given another.
    const host = headers.findIndex((name, index) => index % 2 === 0 && name === "host" && headers[index + 1] === url.host);
    const send = () => outgoing.send(method, url.origin, path, host < 0 ? headers : headers.toSpliced(host, 2), hasBody);
    const handles = url.protocol === "https:" ? withTls(tls, send) : send();
    const length = headers.findIndex((name, index) => index % 2 === 0 && name === "content-length");
    this.#bytesOwed = length < 0 ? NaN : Number(headers[length + 1]);
    this.#url = url;
    [this.#responseHandle, this.#bodyHandle = 0] = handles;
    this.#closers = handles.map((handle) => outgoing.closer(handle));
  }

  /**
   * Returns false once the server reads no more; its response then says why.
   * @param {Uint8Array} bytes
   */
  async write(bytes) {
    this.#bytesOwed -= bytes.length;
    while (bytes.length > 0) {
      const written = outgoing.write(this.#bodyHandle, bytes.subarray(0, WRITE_BYTES));
      if (written === undefined) return false;
      if (written === 0) await ready(this.#bodyHandle);
      bytes = bytes.subarray(written);
    }
    return true;
  }

  finish() {
    // A body of the right length is cut short when the request has failed, and then the response says why.
    if (outgoing.finish(this.#bodyHandle) || this.#bytesOwed === 0) return;
    throw new TypeError("The request's body is not as long as its Content-Length says");
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.#abortion ??= { reason };
    for (const close of this.#closers) close();
  }

  /** @returns {Promise<{ status: number, headers: string[], body: import("./chunks.js").Source }>} */
  async response() {
    let head;
    try {
      while (!(head = outgoing.receive(this.#responseHandle))) await ready(this.#responseHandle);
    } catch (error) {
      throw this.#explain(error);
    }
    const [status, lines, handle] = head;
    const close = outgoing.closer(handle);
    this.#closers.push(close);
    let hasEnded = false;
    const next = async () => {
      if (hasEnded) return null;
      const chunk = await nextChunk(handle).catch((error) => Promise.reject(this.#explain(error)));
      if ((hasEnded = chunk === null)) close();
      return chunk;
    };
    return { status, headers: lines ? lines.split("\n") : [], body: { next, cancel: (reason) => this.abort(reason) } };
  }

  /** @param {any} error */
  #explain(error) {
    if (this.#abortion) return this.#abortion.reason;
    const { hostname, port, protocol } = this.#url;
    const authority = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
    const message =
      error.code === "ERR_ACCESS_DENIED"
        ? `a request to ${hostname} was refused, as ${error.message}; grant it with --allow-host ${authority}`
        : `${error.code} ${authority}: ${error.message}`;
    const tlsFailure = error.code === "EPROTO" && native.group("httpClient").tlsFailure(hostname);
    this.abort(tlsFailure ? require("../tls/errors.js").tlsError(tlsFailure) : Object.assign(new Error(message), { code: error.code }));
    return /** @type {any} */ (this.#abortion).reason;
  }
}

module.exports = Outgoing;

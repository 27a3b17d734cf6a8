// net.SocketAddress and net.BlockList.
"use strict";

const { coded, integer, wrongType, wrongValue } = require("../internal/errors.js");
const { checkedPort } = require("./errors.js");
const { canonical, isIPv4, isIPv6 } = require("./ip.js");

/** Where IPv4 lies within IPv6. */
const MAPPED = 0xffffn << 32n;

/** @param {bigint} value */
const dotted = (value) => [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");

/** An address as a number in IPv6's range. @param {string} address */
function numberOf(address) {
  if (isIPv4(address)) return MAPPED | address.split(".").reduce((value, octet) => (value << 8n) | BigInt(octet), 0n);
  const [head, tail = []] = canonical(address).split("::").map((part) => part.split(":").filter(Boolean));
  return [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail].reduce((value, group) => (value << 16n) | BigInt(`0x${group}`), 0n);
}

class SocketAddress {
  #fields;

  /** @param {{ address?: string, family?: string, port?: number, flowlabel?: number }} [options] */
  constructor(options = {}) {
    if (typeof options !== "object" || !options) throw wrongType("options", "of type object", options);
    const family = String(options.family ?? "ipv4").toLowerCase();
    if (family !== "ipv4" && family !== "ipv6") throw wrongValue("options.family", options.family);
    const { address = family === "ipv4" ? "127.0.0.1" : "::", port = 0, flowlabel = 0 } = options;
    if (typeof address !== "string") throw wrongType("options.address", "of type string", address);
    if (!(family === "ipv4" ? isIPv4 : isIPv6)(address)) throw coded(Error, "ERR_INVALID_ADDRESS", "Invalid socket address");
    const value = numberOf(address);
    this.#fields = {
      address: family === "ipv6" && value >> 32n === 0xffffn ? `::ffff:${dotted(value)}` : canonical(address),
      port: checkedPort(port, "options.port"),
      family,
      flowlabel: integer("options.flowlabel", flowlabel, 0, 2 ** 32 - 1),
    };
  }

  /** @param {unknown} value */
  static isSocketAddress(value) {
    return value instanceof SocketAddress;
  }

  /** @param {string} input */
  static parse(input) {
    if (typeof input !== "string") throw wrongType("input", "of type string", input);
    if (!URL.canParse(`http://${input}`)) return undefined;
    const { hostname, port } = new URL(`http://${input}`);
    if (hostname.startsWith("[")) return new SocketAddress({ address: hostname.slice(1, -1), port: Number(port), family: "ipv6" });
    return isIPv4(hostname) ? new SocketAddress({ address: hostname, port: Number(port) }) : undefined;
  }

  get address() {
    return this.#fields.address;
  }

  get port() {
    return this.#fields.port;
  }

  get family() {
    return this.#fields.family;
  }

  get flowlabel() {
    return this.#fields.flowlabel;
  }

  toJSON() {
    return { ...this.#fields };
  }
}

/** @typedef {string | SocketAddress} Address */

/** @param {Address} address @param {string} family */
function parsed(address, family) {
  if (address instanceof SocketAddress) return address;
  if (typeof address !== "string") throw wrongType("address", "of type string", address);
  return new SocketAddress({ address, family });
}

/** @param {SocketAddress} address */
const labelled = ({ address, family }) => `IPv${family.at(-1)} ${address}`;

class BlockList {
  /** Newest first. @type {{ first: bigint, last: bigint, text: string }[]} */
  #rules = [];

  /** @param {unknown} value */
  static isBlockList(value) {
    return value instanceof BlockList;
  }

  /** @param {Address} address */
  addAddress(address, family = "ipv4") {
    const only = parsed(address, family);
    this.#rules.unshift({ first: numberOf(only.address), last: numberOf(only.address), text: `Address: ${labelled(only)}` });
  }

  /** @param {Address} start @param {Address} end */
  addRange(start, end, family = "ipv4") {
    const [from, to] = [parsed(start, family), parsed(end, family)];
    const [first, last] = [numberOf(from.address), numberOf(to.address)];
    if (first > last) throw wrongValue("start", from.address);
    this.#rules.unshift({ first, last, text: `Range: ${labelled(from)}-${to.address}` });
  }

  /** @param {Address} network @param {number} prefix */
  addSubnet(network, prefix, family = "ipv4") {
    const base = parsed(network, family);
    const width = base.family === "ipv4" ? 32 : 128;
    const hostBits = (1n << BigInt(width - integer("prefix", prefix, 0, width))) - 1n;
    const value = numberOf(base.address);
    this.#rules.unshift({ first: value & ~hostBits, last: value | hostBits, text: `Subnet: ${labelled(base)}/${prefix}` });
  }

  /** @param {Address} address */
  check(address, family = "ipv4") {
    let value = 0n;
    try {
      value = numberOf(parsed(address, family).address);
    } catch (error) {
      if (typeof address === "string") return false;
      throw error;
    }
    return this.#rules.some(({ first, last }) => first <= value && value <= last);
  }

  get rules() {
    return this.#rules.map(({ text }) => text);
  }
}

module.exports = { BlockList, SocketAddress };

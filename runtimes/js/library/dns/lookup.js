// dns.lookup, over the host's resolver.
"use strict";

const { wrongType, wrongValue } = require("../internal/errors.js");
const { ACCESS_DENIED, refusal, systemError } = require("../net/errors.js");
const { isIP } = require("../net/ip.js");

const io = require("../internal/native.js").group("io");
const tcp = require("../internal/native.js").group("tcp");

const HINTS = { ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8 };
const ORDERS = ["verbatim", "ipv4first", "ipv6first"];
/** @type {Map<unknown, number>} */
const FAMILIES = new Map(/** @type {[unknown, number][]} */ ([[0, 0], [4, 4], [6, 6], ["IPv4", 4], ["IPv6", 6]]));

/** @typedef {{ address: string, family: number }} Found */

let defaultOrder = "verbatim";

/**
 * Resolves to at least one address, or rejects with an error that has a code.
 * @param {string} name
 * @returns {Promise<Found[]>}
 */
async function addressesOf(name) {
  await new Promise((resolve) => tcp.beforeDialling(() => resolve(undefined)));
  const lookup = tcp.lookUp(name);
  let addresses;
  while (!(addresses = tcp.addresses(lookup))) await new Promise((resolve) => io.wait(lookup, () => resolve(undefined)));
  // The host leaves out the addresses that the function may not reach.
  if (addresses.length === 0) throw refusal(name, "PORT");
  return [...new Set(addresses)].map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
}

/**
 * @param {string} syscall
 * @param {string} code
 * @param {string} hostname
 */
function lookupError(syscall, code, hostname) {
  if (code === ACCESS_DENIED) return Object.assign(refusal(hostname, "PORT"), { hostname });
  return systemError(syscall, code === "EINVAL" ? "ENOTFOUND" : code, hostname, { hostname });
}

/** @param {string} name @param {any} order */
function checkedOrder(name, order) {
  if (!ORDERS.includes(order)) throw wrongValue(name, order);
  return /** @type {string} */ (order);
}

/** @param {any} given */
function parseOptions(given) {
  if (given !== undefined && typeof given !== "number" && typeof given !== "object") throw wrongType("options", "of type integer or object", given);
  const options = typeof given === "number" ? { family: given } : (given ?? {});
  const family = FAMILIES.get(options.family ?? 0);
  if (family === undefined) throw wrongValue("options.family", options.family);
  const hints = options.hints >>> 0;
  if (hints & ~(HINTS.ADDRCONFIG | HINTS.ALL | HINTS.V4MAPPED)) throw wrongValue("hints", hints);
  const byFlag = typeof options.verbatim === "boolean" ? ORDERS[Number(!options.verbatim)] : defaultOrder;
  return { family, hints, all: Boolean(options.all), order: checkedOrder("options.order", options.order ?? byFlag) };
}

/**
 * @param {Found[]} found
 * @param {ReturnType<typeof parseOptions>} options
 */
function select(found, { family, hints, order }) {
  const [four, six] = [4, 6].map((wanted) => found.filter((one) => one.family === wanted));
  if (family === 4) return four;
  if (family === 0) return order === "verbatim" ? found : order === "ipv4first" ? [...four, ...six] : [...six, ...four];
  const maps = hints & HINTS.V4MAPPED && (six.length === 0 || hints & HINTS.ALL);
  return maps ? [...six, ...four.map(({ address }) => ({ address: `::ffff:${address}`, family: 6 }))] : six;
}

/**
 * As `dns.promises.lookup`, which throws at once for a wrong argument.
 * @param {string} hostname
 * @param {unknown} [given]
 * @returns {Promise<any>}
 */
function lookUp(hostname, given) {
  if (hostname && typeof hostname !== "string") throw wrongType("hostname", "of type string", hostname);
  const options = parseOptions(given);
  if (!hostname) return Promise.resolve(options.all ? [] : { address: null, family: options.family === 6 ? 6 : 4 });
  const answer = (/** @type {Found[]} */ found) => {
    if (found.length === 0) throw lookupError("getaddrinfo", "ENOTFOUND", hostname);
    return options.all ? found : found[0];
  };
  if (isIP(hostname)) return Promise.resolve(answer([{ address: hostname, family: isIP(hostname) }]));
  // A server that has begun to listen on localhost asks which addresses to bind, which needs no grant.
  const { hasListened, isOver } = require("../internal/contract.js").loading;
  if (hostname === "localhost" && hasListened && !isOver && options.all && Object(given).hints === undefined) return Promise.resolve([{ address: "127.0.0.1", family: 4 }]);
  return addressesOf(hostname).then(
    (found) => answer(select(found, options)),
    (error) => Promise.reject(lookupError("getaddrinfo", error.code, hostname)),
  );
}

/** @type {(hostname: string, options: any, callback?: any) => object} */
function lookup(hostname, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
  lookUp(hostname, options).then(
    (found) => process.nextTick(callback, null, ...(Array.isArray(found) ? [found] : [found.address, found.family])),
    (error) => process.nextTick(callback, error),
  );
  return {};
}
Object.defineProperty(lookup, Symbol.for("nodejs.util.promisify.custom"), { value: lookUp });

const resultOrder = {
  getDefaultResultOrder: () => defaultOrder,
  setDefaultResultOrder: (/** @type {unknown} */ order) => void (defaultOrder = checkedOrder("dnsOrder", order)),
};

module.exports = { HINTS, addressesOf, lookUp, lookup, lookupError, resultOrder };

// dns.Resolver, in both styles. The host's resolver gives addresses, and no other records.
"use strict";

const { unsupported, wrongType, wrongValue } = require("../internal/errors.js");
const { addressesOf, lookupError } = require("./lookup.js");

const ONLY_ADDRESSES = "a function can look up only a name's addresses";
/** Each type of record, by the end of its method's name. @type {Record<string, string>} */
const TYPES = { 4: "A", 6: "AAAA", Any: "ANY", Caa: "CAA", Cname: "CNAME", Mx: "MX", Naptr: "NAPTR", Ns: "NS", Ptr: "PTR", Soa: "SOA", Srv: "SRV", Tlsa: "TLSA", Txt: "TXT" };

/**
 * @param {string} type
 * @param {string} name
 * @param {{ ttl?: boolean }} [options]
 */
async function query(type, name, options) {
  if (type !== "A" && type !== "AAAA") {
    const fix = name.startsWith("_mongodb.") ? "; list the servers in a mongodb:// URL instead of using mongodb+srv://" : "";
    throw unsupported(`A DNS query for ${type} records`, ONLY_ADDRESSES + fix);
  }
  if (options?.ttl) throw unsupported("The DNS option ttl", ONLY_ADDRESSES);
  const [syscall, family] = type === "A" ? ["queryA", 4] : ["queryAaaa", 6];
  const found = await addressesOf(name).catch((error) => Promise.reject(lookupError(syscall, error.code, name)));
  const addresses = found.filter((one) => one.family === family).map((one) => one.address);
  if (addresses.length === 0) throw lookupError(syscall, "ENODATA", name);
  return addresses;
}

/** The methods that return promises. @type {Record<string, (name: string, extra?: any) => Promise<unknown>>} */
const QUERIES = {
  resolve(name, type = "A") {
    if (typeof name !== "string") throw wrongType("name", "of type string", name);
    if (!Object.values(TYPES).includes(type)) throw wrongValue("rrtype", type);
    return query(type, name);
  },
  reverse: (address) => query("PTR", String(address)),
};
for (const [ending, type] of Object.entries(TYPES)) {
  QUERIES[`resolve${ending}`] = (name, options) => {
    if (typeof name !== "string") throw wrongType("name", "of type string", name);
    return query(type, name, options);
  };
}

/** @param {(name: string, extra?: any) => Promise<unknown>} ask */
const withCallback = (ask) => (/** @type {string} */ name, /** @type {any[]} */ ...rest) => {
  const callback = rest.pop();
  if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
  ask(name, rest[0]).then(
    (records) => process.nextTick(callback, null, records),
    (error) => process.nextTick(callback, error),
  );
};

const refuseServers = () => {
  throw unsupported("Choosing DNS servers", "Scission's server looks up the names");
};

/**
 * Returns a module's functions and its `Resolver`.
 * @param {(ask: (name: string, extra?: any) => Promise<unknown>) => Function} styled
 */
function resolverApi(styled) {
  const settings = { getServers: () => [], setServers: refuseServers };
  const queries = Object.entries(QUERIES);

  class Resolver {
    /** Cancels each query that is under way. @type {Set<() => void>} */
    #cancellers = new Set();

    static {
      for (const [method, ask] of queries) {
        /** @this {Resolver} @param {unknown[]} values */
        const cancellable = function (...values) {
          return styled((name, extra) => this.#track(ask(name, extra), name))(...values);
        };
        Object.assign(this.prototype, { [method]: cancellable });
      }
      Object.assign(this.prototype, settings, { setLocalAddress: refuseServers });
    }

    /** @param {Promise<unknown>} answer @param {string} name */
    #track(answer, name) {
      return new Promise((resolve, reject) => {
        const cancel = () => reject(lookupError("query", "ECANCELLED", name));
        this.#cancellers.add(cancel);
        answer.then(resolve, reject).finally(() => this.#cancellers.delete(cancel));
      });
    }

    cancel() {
      for (const cancel of this.#cancellers) cancel();
    }
  }

  return { ...Object.fromEntries(queries.map(([method, ask]) => [method, styled(ask)])), ...settings, Resolver };
}

module.exports = { resolverApi, withCallback };

// tls.SecureContext: Node's options for trust, identity and versions, checked. It holds no handle, so it can be in a snapshot.
"use strict";

const native = require("../internal/native.js");
const { decode, isBinary, view } = require("../internal/bytes.js");
const { coded, unsupported, wrongType } = require("../internal/errors.js");

const VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
/** The versions that the host has, each with the bit of `secureOptions` that turns it off. */
const OFFERED = /** @type {const} */ ([["TLSv1.2", 0x800_0000], ["TLSv1.3", 0x2000_0000]]);
/** The one version of each `secureProtocol`, or null if it has them all. @type {Record<string, string | null | undefined>} */
const METHODS = { TLS: null, SSLv23: null, TLSv1: "TLSv1", TLSv1_1: "TLSv1.1", TLSv1_2: "TLSv1.2" };
/** The options that cannot be honoured, each with the way round it. */
const REFUSED = {
  pfx: "convert the file to PEM with `openssl pkcs12`, and give cert and key",
  crl: "remove the option",
  sigalgs: "remove the option",
  pskCallback: "use certificates",
  clientCertEngine: "give cert and key",
  privateKeyEngine: "give cert and key",
};

/** @type {{ minVersion: string, maxVersion: string, ciphers?: string }} */
const defaults = { minVersion: "TLSv1.2", maxVersion: "TLSv1.3" };

/** Joins one or more PEM files. @param {string} name @param {unknown} value */
function pemOf(name, value) {
  const texts = [value].flat().map((part) => {
    if (typeof part === "string") return part;
    if (isBinary(part)) return decode(view(part), "utf8");
    throw wrongType(`options.${name}`, "of type string or an instance of Buffer, TypedArray, or DataView", part);
  });
  return texts.join("\n");
}

/** Returns unencrypted PKCS#8. @param {any} options */
function privateKeyOf({ key, passphrase }) {
  const [only, ...others] = [key].flat();
  if (others.length > 0) throw unsupported("More than one TLS key", "give only the key of the client's certificate");
  const { isPrivate, der } = native.group("keys").importKey(pemOf("key", only?.pem ?? only), undefined, only?.passphrase ?? passphrase ?? undefined);
  if (!isPrivate) throw coded(Error, "ERR_OSSL_UNSUPPORTED", "The TLS option key holds no private key");
  return der;
}

/** Returns the versions that the options allow, oldest first. @param {any} options */
function versionsOf({ minVersion, maxVersion, secureProtocol, secureOptions }) {
  if (secureProtocol) {
    if (minVersion || maxVersion) throw coded(TypeError, "ERR_TLS_PROTOCOL_VERSION_CONFLICT", `TLS protocol version ${minVersion ?? maxVersion} conflicts with secureProtocol ${secureProtocol}`);
    minVersion = maxVersion = METHODS[String(secureProtocol).replace(/_(?:client_)?method$/, "")];
    if (minVersion === undefined) throw coded(TypeError, "ERR_TLS_INVALID_PROTOCOL_METHOD", `Unknown method: ${secureProtocol}`);
  }
  const [least, most] = [minVersion ?? defaults.minVersion, maxVersion ?? defaults.maxVersion];
  const unknown = [least, most].find((version) => !VERSIONS.includes(version));
  if (unknown !== undefined) throw coded(TypeError, "ERR_TLS_INVALID_PROTOCOL_VERSION", `${unknown} is not a valid TLS protocol version`);
  const versions = OFFERED.filter(([version, bit]) => least <= version && version <= most && !(secureOptions & bit)).map(([version]) => version);
  if (versions.length === 0) throw unsupported("TLS other than 1.2 and 1.3", "allow one of those in minVersion, maxVersion, secureProtocol and secureOptions");
  return versions;
}

class SecureContext {
  /** The authorities to trust instead of the default ones, in PEM. @type {string | undefined} */
  #roots;
  #addedRoots = "";
  /** @type {{ certificates: string, privateKey: Uint8Array } | undefined} */
  #identity;
  #versions;
  /** @type {string | undefined} */
  #ciphers;
  /** Packages add to the default authorities through Node's inner object. */
  context = { addCACert: (/** @type {unknown} */ pem) => void (this.#addedRoots += `\n${pemOf("ca", pem)}`) };

  /** @param {any} options */
  constructor(options) {
    for (const [name, fix] of Object.entries(REFUSED)) if (options[name] && !(Array.isArray(options[name]) && options[name].length === 0)) throw unsupported(`The TLS option ${name}`, fix);
    if (options.ecdhCurve && options.ecdhCurve !== "auto") throw unsupported("The TLS option ecdhCurve", "remove the option");
    if (options.ciphers && typeof options.ciphers !== "string") throw wrongType("options.ciphers", "of type string", options.ciphers);
    this.#versions = versionsOf(options);
    this.#ciphers = options.ciphers || defaults.ciphers;
    if (options.ca) this.#roots = pemOf("ca", options.ca);
    const certificates = options.cert ? pemOf("cert", options.cert) : "";
    if (certificates && !certificates.includes("CERTIFICATE-----")) throw coded(Error, "ERR_OSSL_PEM_NO_START_LINE", "The TLS option cert holds no certificate in PEM; give the file's contents, not its path");
    const privateKey = options.key && options.key.length !== 0 ? privateKeyOf(options) : undefined;
    if (certificates && privateKey) this.#identity = { certificates, privateKey };
  }

  /** Returns what the `secureContext` option holds, or else what the other options do. @param {any} options */
  static contentsOf(options) {
    const context = options.secureContext ?? new SecureContext(options);
    if (!(context instanceof SecureContext)) throw coded(TypeError, "ERR_TLS_INVALID_CONTEXT", "context must be a SecureContext");
    return { roots: context.#roots, addedRoots: context.#addedRoots, identity: context.#identity, versions: context.#versions, ciphers: context.#ciphers };
  }
}

module.exports = { SecureContext, defaults };

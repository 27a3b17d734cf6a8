// Node's X509Certificate.
"use strict";

const { decode, toBuffer, toBytes } = require("../internal/bytes.js");
const { wrongType, wrongValue } = require("../internal/errors.js");
const { AsymmetricKey } = require("./asymmetric-key.js");
const { failingAs } = require("./calls.js");
const { alternativeNamesOf, fingerprintOf, printGeneralName, printName, printTime, serialNumberOf, toLegacyObject } = require("./certificate.js");
const { KeyObject, materialOf, toKeyObject } = require("./key-object.js");

const host = require("../internal/native.js").group("certificates");

const INSPECTED = ["subject", "subjectAltName", "issuer", "infoAccess", "validFrom", "validTo", "validFromDate", "validToDate", "fingerprint", "fingerprint256", "fingerprint512", "keyUsage", "serialNumber"];

/** Only a certificate from a TLS peer knows its issuer's. @type {WeakMap<object, X509Certificate>} */
const issuers = new WeakMap();

/** @type {(key: unknown, type: string) => any} */
function halfOf(key, type) {
  if (!(key instanceof KeyObject)) throw wrongType("pkey", "a KeyObject", key);
  if (key.type !== type) throw wrongValue("pkey", `a ${key.type} key`);
  return materialOf(key);
}

class X509Certificate {
  #fields;

  /** @param {unknown} data PEM or DER */
  constructor(data) {
    const bytes = toBytes(data, undefined, "buffer");
    this.#fields = failingAs(Error, "ERR_OSSL_PEM_NO_START_LINE", () => host.parse(bytes));
  }

  get #key() {
    return AsymmetricKey.parse(this.#fields.publicKey, "spki", undefined);
  }

  get subject() {
    return printName(this.#fields.subject);
  }

  get issuer() {
    return printName(this.#fields.issuer);
  }

  get subjectAltName() {
    return alternativeNamesOf(this.#fields);
  }

  get infoAccess() {
    return this.#fields.authorityAccess.map(([method, location]) => `${method} - ${printGeneralName(location)}`).join("\n") || undefined;
  }

  get validFrom() {
    return printTime(this.#fields.notBefore);
  }

  get validTo() {
    return printTime(this.#fields.notAfter);
  }

  get validFromDate() {
    return new Date(this.#fields.notBefore * 1000);
  }

  get validToDate() {
    return new Date(this.#fields.notAfter * 1000);
  }

  get fingerprint() {
    return fingerprintOf(this.#fields.der, "sha1");
  }

  get fingerprint256() {
    return fingerprintOf(this.#fields.der, "sha256");
  }

  get fingerprint512() {
    return fingerprintOf(this.#fields.der, "sha512");
  }

  get keyUsage() {
    return this.#fields.extendedKeyUsage.length > 0 ? [...this.#fields.extendedKeyUsage] : undefined;
  }

  get serialNumber() {
    return serialNumberOf(this.#fields);
  }

  get ca() {
    return this.#fields.isAuthority;
  }

  get raw() {
    return toBuffer(this.#fields.der.slice());
  }

  get publicKey() {
    return toKeyObject(this.#key);
  }

  /** @returns {X509Certificate | undefined} */
  get issuerCertificate() {
    return issuers.get(this);
  }

  /** @param {unknown} name @param {unknown} [options] */
  checkHost(name, options) {
    return require("./certificate-names.js").checkHost(this.#fields, name, options);
  }

  /** @param {unknown} email @param {unknown} [options] */
  checkEmail(email, options) {
    return require("./certificate-names.js").checkEmail(this.#fields, email, options);
  }

  /** @param {unknown} ip */
  checkIP(ip) {
    return require("./certificate-names.js").checkIP(this.#fields, ip);
  }

  /** @param {unknown} issuer @returns {boolean} */
  checkIssued(issuer) {
    if (!(issuer instanceof X509Certificate)) throw wrongType("otherCert", "an X509Certificate", issuer);
    return host.mayBeIssuedBy(this.#fields.der, issuer.#fields.der);
  }

  /** @param {unknown} key */
  checkPrivateKey(key) {
    return this.#key.equals(halfOf(key, "private").publicHalf);
  }

  /** @param {unknown} key */
  verify(key) {
    return host.isSignedBy(this.#fields.der, halfOf(key, "public"));
  }

  toLegacyObject() {
    return toLegacyObject(this.#fields.der);
  }

  toString() {
    return `-----BEGIN CERTIFICATE-----\n${decode(this.#fields.der, "base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
  }

  toJSON() {
    return this.toString();
  }

  /** @param {number} _depth @param {object} options @param {Function} inspect */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options, inspect) {
    return `X509Certificate ${inspect(Object.fromEntries(INSPECTED.map((field) => [field, Reflect.get(this, field)])), options)}`;
  }
}

/**
 * Returns the first certificate of a chain, linked to the others by `issuerCertificate`.
 * @param {Uint8Array[]} chain in DER
 * @returns {X509Certificate | undefined}
 */
function fromChain(chain) {
  const certificates = chain.map((der) => new X509Certificate(der));
  certificates.slice(1).forEach((issuer, index) => issuers.set(certificates[index], issuer));
  return certificates[0];
}

module.exports = { X509Certificate, fromChain };

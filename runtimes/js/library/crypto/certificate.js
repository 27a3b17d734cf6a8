// The fields of a certificate, in the forms that Node gives them. TLS needs only this file, and not X509Certificate.
"use strict";

const { decode, toBuffer } = require("../internal/bytes.js");
const native = require("../internal/native.js");
const { AsymmetricKey, CURVES, withoutLeadingZeros } = require("./asymmetric-key.js");

/** @typedef {import("../internal/native.js").Certificate} Certificate */
/** @typedef {import("../internal/native.js").DistinguishedName} DistinguishedName */

/** @param {Uint8Array} bytes */
const hexOf = (bytes) => decode(bytes, "hex").toUpperCase();
/** @param {string} character */
const hexOfCharacter = (character) => character.charCodeAt(0).toString(16).padStart(2, "0");

/** @type {(der: Uint8Array, hash: string) => string} */
const fingerprintOf = (der, hash) => hexOf(native.group("crypto").hasher(hash, undefined)("sum", der)).replace(/..(?!$)/g, "$&:");

/** @param {Certificate} certificate */
const serialNumberOf = ({ serialNumber }) => hexOf(withoutLeadingZeros(serialNumber)) || "0";

/** As OpenSSL prints it: `Oct  1 14:15:29 2081 GMT`. @param {number} seconds */
function printTime(seconds) {
  const [, day, month, year, time] = new Date(seconds * 1000).toUTCString().split(" ");
  return `${month} ${day.replace(/^0/, " ")} ${time} ${Number(year)} GMT`;
}

/** One relative name on each line, with the escapes of RFC 2253. @param {DistinguishedName} name */
function printName(name) {
  /** @param {string} value */
  const escaped = (value) => value.replace(/[,+"\\<>;]|^[# ]| $/g, "\\$&").replace(/[^ -~\x80-\uffff]/g, (character) => `\\${hexOfCharacter(character).toUpperCase()}`);
  return name.map((part) => part.map(([attribute, value]) => `${attribute}=${escaped(value)}`).join(" + ")).join("\n") || undefined;
}

/**
 * A value that could pass for several names is written as a JSON string with no comma in it.
 * @param {import("../internal/native.js").GeneralName} name
 */
function printGeneralName([kind, value]) {
  const unprintable = kind === "DirName" ? /,|[^ -~\x80-\uffff]/g : /,|[^ -~]/g;
  if (!/["'\\]/.test(value) && value.search(unprintable) < 0) return `${kind}:${value}`;
  return `${kind}:"${value.replace(/["\\]/g, "\\$&").replace(unprintable, (character) => `\\u${hexOfCharacter(character).padStart(4, "0")}`)}"`;
}

/** @param {Certificate} certificate */
const alternativeNamesOf = ({ alternativeNames }) => alternativeNames.map(printGeneralName).join(", ") || undefined;

/** An attribute that repeats has a list of values. @param {DistinguishedName} name */
function nameToObject(name) {
  const attributes = Object.create(null);
  for (const [attribute, value] of name.flat()) attributes[attribute] = attribute in attributes ? [attributes[attribute], value].flat() : value;
  return attributes;
}

/** @param {Certificate} certificate */
function accessToObject({ authorityAccess }) {
  const access = Object.create(null);
  for (const [method, [kind, value]] of authorityAccess) (access[`${method} - ${kind}`] ??= []).push(value);
  return authorityAccess.length > 0 ? access : undefined;
}

/** @param {Uint8Array<ArrayBuffer>} der */
function describeKey(der) {
  let key;
  try {
    key = AsymmetricKey.parse(der, "spki", undefined);
  } catch {
    // The rest of a certificate is still of use when its key is of a kind that the host lacks.
    return {};
  }
  const { algorithm, details, fields } = key;
  if (algorithm === "RSA") return { modulus: hexOf(fields.n).replace(/^0/, ""), bits: details.modulusLength, exponent: `0x${hexOf(fields.e).replace(/^0/, "")}`, pubkey: toBuffer(der) };
  if (!(algorithm in CURVES)) return {};
  return { bits: CURVES[algorithm].bits, pubkey: toBuffer(key.point), asn1Curve: details.namedCurve, nistCurve: algorithm.startsWith("P-") ? algorithm : undefined };
}

/**
 * What `getPeerCertificate` gives, but for `issuerCertificate`.
 * @param {Uint8Array} der
 * @returns {Record<string, any>}
 */
function toLegacyObject(der) {
  const certificate = native.group("certificates").parse(der);
  const fields = {
    subject: nameToObject(certificate.subject),
    issuer: nameToObject(certificate.issuer),
    subjectaltname: alternativeNamesOf(certificate),
    infoAccess: accessToObject(certificate),
    ca: certificate.isAuthority,
    ...describeKey(certificate.publicKey),
    valid_from: printTime(certificate.notBefore),
    valid_to: printTime(certificate.notAfter),
    fingerprint: fingerprintOf(der, "sha1"),
    fingerprint256: fingerprintOf(der, "sha256"),
    fingerprint512: fingerprintOf(der, "sha512"),
    ext_key_usage: certificate.extendedKeyUsage.length > 0 ? certificate.extendedKeyUsage : undefined,
    serialNumber: serialNumberOf(certificate),
    raw: toBuffer(certificate.der),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

module.exports = { alternativeNamesOf, fingerprintOf, printGeneralName, printName, printTime, serialNumberOf, toLegacyObject };

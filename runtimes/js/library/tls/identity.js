// tls.checkServerIdentity: whether a certificate is for a host, by RFC 6125.
"use strict";

const { canonical, isIP } = require("../net/ip.js");

/** One of a certificate's alternative names. A value that could be misread is in JSON's quotes. */
const ALTERNATIVE_NAME = /([^:]+):("(?:[^"\\]|\\.)*"|.*?)(?:, |$)/gy;

/** Only ASCII has case in a host name. @param {string} name */
const labelsOf = (name) => name.replace(/\.$/, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase()).split(".");

/** @param {string} host @param {string} pattern */
function matches(host, pattern) {
  const [[first, ...domain], [wanted, ...wantedDomain]] = [labelsOf(host), labelsOf(pattern)];
  if (/[^!-\x7f]/.test(pattern) || !wanted || wantedDomain.includes("")) return false;
  if (domain.length !== wantedDomain.length || domain.join(".") !== wantedDomain.join(".")) return false;
  const [prefix, suffix, ...more] = wanted.split("*");
  if (suffix === undefined || wanted.includes("xn--")) return first === wanted;
  // A wildcard stands for part of one label, and never for a whole registered domain such as `*.com`.
  return more.length === 0 && domain.length >= 2 && first.length >= prefix.length + suffix.length && first.startsWith(prefix) && first.endsWith(suffix);
}

/**
 * Returns why the certificate is not for the host, in Node's words.
 * @param {string} host
 * @param {{ subject?: { CN?: string | string[] }, subjectaltname?: string }} certificate
 */
function mismatch(host, { subject, subjectaltname = "" }) {
  const alternatives = [...subjectaltname.matchAll(ALTERNATIVE_NAME)];
  /** @type {(kind: string) => string[]} */
  const valuesOf = (kind) => alternatives.filter((name) => name[1] === kind).map(([, , value]) => (value.startsWith('"') ? JSON.parse(value) : value));
  if (isIP(host)) {
    const addresses = valuesOf("IP Address").filter(isIP).map(canonical);
    return addresses.includes(canonical(host)) ? undefined : `IP: ${host} is not in the cert's list: ${addresses.join(", ")}`;
  }
  const names = valuesOf("DNS");
  if (names.length > 0) return names.some((name) => matches(host, name)) ? undefined : `Host: ${host}. is not in the cert's altnames: ${subjectaltname}`;
  if (!subject?.CN) return "Cert does not contain a DNS name";
  return [subject.CN].flat().some((name) => matches(host, name)) ? undefined : `Host: ${host}. is not cert's CN: ${subject.CN}`;
}

/** @param {string} hostname @param {any} cert */
function checkServerIdentity(hostname, cert) {
  const host = String(hostname).replace(/\.$/, "");
  const reason = mismatch(host, cert);
  return reason === undefined ? undefined : Object.assign(new Error(`Hostname/IP does not match certificate's altnames: ${reason}`), { code: "ERR_TLS_CERT_ALTNAME_INVALID", reason, host, cert });
}

module.exports = { checkServerIdentity };

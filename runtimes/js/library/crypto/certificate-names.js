// Whether a certificate is for a host, a mailbox or an address, by the rules of OpenSSL's X509_check_host and its kin.
"use strict";

const { wrongType, wrongValue } = require("../internal/errors.js");
const { record, text } = require("./calls.js");

/** @typedef {import("../internal/native.js").Certificate} Certificate */
/** @typedef {ReturnType<typeof optionsOf>} Options */

/** One star, at the start or the end of the first label, with at least two labels after it. */
const WILDCARD = /^(?!xn--|-)(?:((?:[a-z\d-]*[a-z\d])?)\*|\*([a-z\d-]*[a-z\d]))((?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?){2,})$/;
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.(?!$)|$)){4}$/;

/** Other letters keep their case, so that none can turn into an ASCII one. @param {string} name */
const lowerAscii = (name) => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** @param {unknown} given */
function optionsOf(given = {}) {
  const { subject = "default", wildcards = true, partialWildcards = true, multiLabelWildcards = false, singleLabelSubdomains = false } = record("options", given);
  if (!["default", "always", "never"].includes(text("options.subject", subject))) throw wrongValue("options.subject", subject);
  const switches = { wildcards, partialWildcards, multiLabelWildcards, singleLabelSubdomains };
  for (const [name, value] of Object.entries(switches)) if (typeof value !== "boolean") throw wrongType(`options.${name}`, "of type boolean", value);
  return { subject, ...switches };
}

/** @type {(argument: string, value: unknown) => string} */
function nameOf(argument, value) {
  const name = text(argument, value);
  if (name.includes("\0")) throw wrongValue(argument, name);
  return name;
}

/** @type {(certificate: Certificate, kind: string) => string[]} */
const alternativeNames = (certificate, kind) => certificate.alternativeNames.filter(([found]) => found === kind).map(([, value]) => value);

/** By default, the subject counts only if there is no alternative name of the kind. @type {(certificate: Certificate, kind: string, attribute: string, options: Options) => string[]} */
function candidates(certificate, kind, attribute, { subject }) {
  const names = alternativeNames(certificate, kind);
  if (subject === "never" || (subject === "default" && names.length > 0)) return names;
  return [...names, ...certificate.subject.flat().filter(([found]) => found === attribute).map(([, value]) => value)];
}

/** @type {(pattern: string, host: string, options: Options) => boolean} */
function matchesHost(pattern, host, options) {
  // A leading dot asks for any subdomain.
  if (host.length > 1 && host[0] === ".") return pattern.endsWith(host) && !(options.singleLabelSubdomains && pattern.slice(0, -host.length).includes("."));
  const [, before = "", after = "", domain] = WILDCARD.exec(pattern) ?? [];
  const isPartial = before !== "" || after !== "";
  if (!domain || !options.wildcards || (isPartial && !options.partialWildcards)) return pattern === host;
  const end = host.length - after.length - domain.length;
  if (end < before.length || !host.startsWith(before) || !host.endsWith(after + domain)) return false;
  const covered = host.slice(before.length, end);
  if (isPartial) return !host.startsWith("xn--") && /^(?:\*|[a-z\d-]*)$/.test(covered);
  return (options.multiLabelWildcards ? /^(?:\*|[a-z\d.-]+)$/ : /^(?:\*|[a-z\d-]+)$/).test(covered);
}

/** Returns the certificate's name that matches. @type {(certificate: Certificate, name: unknown, options: unknown) => string | undefined} */
function checkHost(certificate, name, given) {
  const [host, options] = [lowerAscii(nameOf("name", name)), optionsOf(given)];
  return candidates(certificate, "DNS", "CN", options).find((pattern) => matchesHost(lowerAscii(pattern), host, options));
}

/** @type {(certificate: Certificate, email: unknown, options: unknown) => string | undefined} */
function checkEmail(certificate, email, given) {
  const normalized = (/** @type {string} */ mailbox) => mailbox.replace(/[^@]*$/, lowerAscii);
  const address = nameOf("email", email);
  return candidates(certificate, "email", "emailAddress", optionsOf(given)).some((found) => normalized(found) === normalized(address)) ? address : undefined;
}

/** One spelling for each address, or nothing for other text. @param {string} address */
function canonicalAddress(address) {
  if (IPV4.test(address)) return address.split(".").map(Number).join(".");
  return /^[\da-f:.]+$/i.test(address) ? require("../internal/native.js").group("url").parse(`http://[${address}]/`, undefined)?.[0] : undefined;
}

/** @type {(certificate: Certificate, ip: unknown) => string | undefined} */
function checkIP(certificate, ip) {
  const address = text("ip", ip);
  const wanted = canonicalAddress(address);
  if (!wanted) throw wrongValue("ip", address);
  return alternativeNames(certificate, "IP Address").some((found) => canonicalAddress(found) === wanted) ? address : undefined;
}

module.exports = { checkEmail, checkHost, checkIP };

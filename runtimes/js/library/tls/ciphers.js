// OpenSSL's names for the host's cipher suites, and its lists of them.
"use strict";

const SUITES = [
  "TLS_AES_128_GCM_SHA256",
  "TLS_AES_256_GCM_SHA384",
  "TLS_CHACHA20_POLY1305_SHA256",
  ...["ECDSA", "RSA"].flatMap((key) => ["AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305"].map((cipher) => `ECDHE-${key}-${cipher}`)),
];

/** @param {string} standardName */
function opensslName(standardName) {
  const [, key, cipher] = /^TLS_ECDHE_(\w+)_WITH_(\w+)$/.exec(standardName) ?? [];
  return key ? `ECDHE-${key}-${cipher.replace("AES_", "AES").replace("1305_SHA256", "1305").replaceAll("_", "-")}` : standardName;
}

/** The words that select a suite of TLS 1.2 in a list. @param {string} name */
function keywordsOf(name) {
  const [, key, cipher] = name.split("-");
  const ofKey = key === "RSA" ? ["aRSA"] : ["aECDSA", "ECDSA"];
  const ofCipher = cipher.startsWith("AES") ? ["AES", "AESGCM", cipher] : [cipher];
  return [name, "ALL", "DEFAULT", "HIGH", "TLSv1.2", "ECDH", "ECDHE", "EECDH", "kECDHE", "kEECDH", ...ofKey, ...ofCipher];
}

/**
 * Whether a `ciphers` option allows a suite. As in Node, a list that names no suite of TLS 1.3 allows them all.
 * @param {string} list
 * @param {string} name
 */
function allows(list, name) {
  const items = list.split(/[:, ]/);
  if (name.startsWith("TLS_")) return items.includes(name) || !items.some((item) => item.startsWith("TLS_"));
  const keywords = keywordsOf(name);
  const matching = items.filter((item) => item.replace(/^[!-]/, "").split("@")[0].split("+").every((word) => keywords.includes(word)));
  return matching.length > 0 && !matching.some((item) => item[0] === "!") && matching[matching.length - 1][0] !== "-";
}

module.exports = { SUITES, allows, opensslName };

// Recognising a public or private key in PEM text.
"use strict";

const { decode, toBytes } = require("./bytes.js");

const BLOCK = /-----BEGIN ([A-Z0-9 ]*(?:KEY|CERTIFICATE))-----([^]*?)(?:-----END|$)/;
/** The older formats name the algorithm in their label. */
const LABELS = { RSA: "rsa", EC: "ec", DSA: "dsa" };
/** Each algorithm's object identifier, as DER in hexadecimal. */
const IDENTIFIERS = {
  rsa: "06092a864886f70d010101",
  ec: "06072a8648ce3d0201",
  dsa: "06072a8648ce380401",
  "rsa-pss": "06092a864886f70d01010a",
  ed25519: "06032b6570",
  ed448: "06032b6571",
  x25519: "06032b656e",
  x448: "06032b656f",
};

/**
 * Returns nothing unless the text holds a key. The algorithm is missing if it cannot be told, as in an encrypted key.
 * @param {string} text
 * @returns {{ isPrivate: boolean, algorithm: string | undefined } | undefined}
 */
module.exports = function recognize(text) {
  const [, label, body] = BLOCK.exec(text) ?? [];
  if (!label) return undefined;
  const der = decode(toBytes(body, "base64"), "hex");
  const algorithm = Object.entries(LABELS).find(([name]) => label.startsWith(`${name} `))?.[1] ?? Object.entries(IDENTIFIERS).find(([, identifier]) => der.includes(identifier))?.[0];
  return { isPrivate: label.endsWith("PRIVATE KEY"), algorithm };
};

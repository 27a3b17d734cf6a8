// Keys that Node reads and the host does not, such as DSA's. They can be told from a secret, but not used.
// Libraries such as jsonwebtoken take any text that `createPublicKey` refuses for an HMAC secret, so refusing a real key
// would let anyone who has its public text forge tokens.
"use strict";

const { decode, encode } = require("../internal/bytes.js");
const { unsupported } = require("../internal/errors.js");
const { AsymmetricKey } = require("./asymmetric-key.js");

const BLOCKS = /-----BEGIN ([A-Z\d .]*(?:KEY|CERTIFICATE))[^\n-]*-----([^]*?)-----END/g;
/** The older formats name the algorithm in their label. */
const LABELS = { RSA: "rsa", EC: "ec", DSA: "dsa" };
/** Each algorithm's object identifier, as DER in hexadecimal. */
const IDENTIFIERS = {
  rsa: "06092a864886f70d010101",
  ec: "06072a8648ce3d0201",
  dsa: "06072a8648ce380401",
  "rsa-pss": "06092a864886f70d01010a",
  dh: "06092a864886f70d010301",
  ed25519: "06032b6570",
  ed448: "06032b6571",
  x25519: "06032b656e",
  x448: "06032b656f",
};
const SEQUENCE = 0x30;

class UnusableKey extends AsymmetricKey {
  #kind;
  #reason;

  /** @param {boolean} isPrivate @param {string | undefined} kind @param {string} reason */
  constructor(isPrivate, kind, reason) {
    super({ isPrivate, der: new Uint8Array() });
    this.#kind = kind;
    this.#reason = reason;
  }

  /** Every use of a key reads this. @returns {never} */
  get der() {
    throw unsupported(this.#kind ? `This ${this.#kind} key` : "This key", this.#reason);
  }

  get kind() {
    return this.#kind ?? super.kind;
  }

  get publicHalf() {
    return new UnusableKey(false, this.#kind, this.#reason);
  }
}

/**
 * Returns nothing unless the text holds something with the shape of a key or a certificate.
 * @param {string} text
 * @param {string} reason why the host refused it
 * @returns {InstanceType<typeof AsymmetricKey> | undefined}
 */
module.exports = function recognize(text, reason) {
  for (const [, label, body] of text.matchAll(BLOCKS)) {
    const der = encode(body.replace(/^.*:.*$|\s/gm, ""), "base64");
    if (der[0] !== SEQUENCE || label.startsWith("ENCRYPTED")) continue;
    const hex = decode(der, "hex");
    const [kind] = Object.entries(IDENTIFIERS).find(([, identifier]) => hex.includes(identifier)) ?? [];
    return new UnusableKey(label.endsWith("PRIVATE KEY"), Reflect.get(LABELS, label.split(" ")[0]) ?? kind, reason);
  }
  return undefined;
};

// The ciphers of node:crypto, by the names and numbers that OpenSSL gives them.
"use strict";

const { coded, wrongType } = require("../internal/errors.js");

/** @typedef {{ mode: string, name: string, nid: number, blockSize?: number, ivLength?: number, keyLength: number }} CipherInfo */
/** @typedef {{ algorithm: string, names: string[], info: CipherInfo }} KnownCipher `algorithm` is the host's name. */

const MAX_GCM_IV_BYTES = 128;
const AES_BITS = [128, 192, 256];
/** Each mode's numbers follow `AES_BITS`, and `#` in a name stands for the bits. The first name is the one that is reported. */
const AES_MODES = [
  { mode: "cbc", names: ["aes-#-cbc", "aes#"], nids: [419, 423, 427], sizes: { blockSize: 16, ivLength: 16 } },
  { mode: "ctr", names: ["aes-#-ctr"], nids: [904, 905, 906], sizes: { blockSize: 1, ivLength: 16 } },
  { mode: "ecb", names: ["aes-#-ecb"], nids: [418, 422, 426], sizes: { blockSize: 16 } },
  { mode: "gcm", names: ["id-aes#-GCM", "aes-#-gcm"], nids: [895, 898, 901], sizes: { blockSize: 1, ivLength: 12 } },
  { mode: "wrap", names: ["id-aes#-wrap", "aes#-wrap"], nids: [788, 789, 790], sizes: { blockSize: 8, ivLength: 8 } },
];
const CHACHA = "chacha20-poly1305";

/** @type {KnownCipher[]} */
const CIPHERS = [
  ...AES_MODES.flatMap(({ mode, names: patterns, nids, sizes }) =>
    AES_BITS.map((bits, index) => {
      const names = patterns.map((pattern) => pattern.replace("#", String(bits)));
      return { algorithm: `aes-${bits}-${mode}`, names, info: { mode, name: names[0].toLowerCase(), nid: nids[index], ...sizes, keyLength: bits / 8 } };
    }),
  ),
  { algorithm: CHACHA, names: [CHACHA], info: { mode: "stream", name: CHACHA, nid: 1018, ivLength: 12, keyLength: 32 } },
];
const BY_NAME = new Map(CIPHERS.flatMap((cipher) => cipher.names.map((name) => [name.toLowerCase(), cipher])));

/** @param {string} name */
function findCipher(name) {
  const cipher = BY_NAME.get(name.toLowerCase());
  if (!cipher) throw coded(Error, "ERR_CRYPTO_UNKNOWN_CIPHER", `Unknown cipher: ${name}. Scission's nodejs environment has ${CHACHA}, and AES in the modes GCM, CBC, CTR, ECB and wrap`);
  return cipher;
}

/** @type {(info: CipherInfo, length: number) => boolean} */
const takesIvOf = ({ mode, ivLength = 0 }, length) => (mode === "gcm" ? length > 0 && length <= MAX_GCM_IV_BYTES : length === ivLength);

/** @param {unknown} nameOrNid @param {{ keyLength?: number, ivLength?: number }} options */
function getCipherInfo(nameOrNid, { keyLength, ivLength } = {}) {
  if (typeof nameOrNid !== "string" && typeof nameOrNid !== "number") throw wrongType("nameOrNid", "a string or a number", nameOrNid);
  const { info } = (typeof nameOrNid === "string" ? BY_NAME.get(nameOrNid.toLowerCase()) : CIPHERS.find((cipher) => cipher.info.nid === nameOrNid)) ?? {};
  if (!info || (keyLength ?? info.keyLength) !== info.keyLength) return undefined;
  if (ivLength === undefined) return { ...info };
  return takesIvOf(info, ivLength) ? { ...info, ivLength } : undefined;
}

module.exports = { findCipher, getCipherInfo, getCiphers: () => CIPHERS.flatMap(({ names }) => names).sort(), takesIvOf };

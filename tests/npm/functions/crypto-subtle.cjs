// Web Crypto.
const { createPrivateKey, createPublicKey, KeyObject } = require("node:crypto");
const { isDeepStrictEqual, types } = require("node:util");

const { all, exchanger, fetchKeys, probes } = require("./_cases.cjs");

const { subtle } = crypto;
const bytes = (length, fill = "0123456789abcdefg") => Buffer.alloc(length, fill);
const hex = (buffer) => Buffer.from(buffer).toString("hex");
const describe = (key) => [key.type, key.extractable, key.algorithm, key.usages];
/** Each algorithm, the pair that suits it, and the usages of the private and the public key. */
const KINDS = {
  pkcs1: [{ name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }, "rsa", ["sign"], ["verify"]],
  pss: [{ name: "rsa-pss", hash: { name: "sha-384" }, saltLength: 20 }, "rsa", ["sign"], ["verify"]],
  oaep: [{ name: "RSA-OAEP", hash: "SHA-1" }, "smallRsa", ["decrypt", "unwrapKey"], ["encrypt", "wrapKey"]],
  ecdsa: [{ name: "ECDSA", namedCurve: "P-384", hash: "SHA-256" }, "p384", ["sign"], ["verify"]],
  ecdh: [{ name: "ECDH", namedCurve: "P-256" }, "p256", ["deriveKey", "deriveBits"], []],
  ed25519: [{ name: "Ed25519" }, "ed25519", ["sign"], ["verify"]],
  x25519: [{ name: "X25519" }, "x25519", ["deriveBits"], []],
};
const EVERY = Object.keys(KINDS);
const GENERATION = { modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
const HMAC = { name: "HMAC", hash: "SHA-256" };
const derOf = (pem) => Buffer.from(pem.replace(/-.*-/g, ""), "base64");
const jwkOf = (pair) => createPrivateKey(pair.privateKey).export({ format: "jwk" });
const privateOf = (keys, kind, name = KINDS[kind][1]) => subtle.importKey("pkcs8", derOf(keys[name].privateKey), KINDS[kind][0], true, KINDS[kind][2]);
const publicOf = (keys, kind, name = KINDS[kind][1]) => subtle.importKey("spki", derOf(keys[name].publicKey), KINDS[kind][0], true, KINDS[kind][3]);
const aes = (name, length = 16, usages = ["encrypt", "decrypt", "wrapKey", "unwrapKey"]) => subtle.importKey("raw", bytes(length), name, true, usages);
const wrapper = () => aes("AES-KW", 24, ["wrapKey", "unwrapKey"]);
// Node 20 and 22 differ in the order of a JWK's members, in the `alg` of Ed25519, and in the error for a wrong format.
const printable = (exported) => (exported.kty ? Object.entries({ ...exported, ...(exported.kty === "OKP" && { alg: undefined }) }).sort() : hex(exported));
const isWrongFormat = ({ name }) => ["InvalidAccessError", "NotSupportedError"].includes(name);

async function roundTrip(algorithm, length, data = bytes(40)) {
  const key = await aes(algorithm.name, length);
  const sealed = await subtle.encrypt(algorithm, key, data);
  return [hex(sealed), hex(await subtle.decrypt(algorithm, key, sealed)) === hex(data)];
}

const steps = {
  sign: async (keys, kind) => hex(await subtle.sign(KINDS[kind][0], await privateOf(keys, kind), bytes(9))),
  verify: (keys, signature, kind) => all([9, 8], async (length) => subtle.verify(KINDS[kind][0], await publicOf(keys, kind), Buffer.from(signature, "hex"), bytes(length))),
  encrypt: async (keys) => hex(await subtle.encrypt({ name: "RSA-OAEP", label: bytes(2) }, await publicOf(keys, "oaep"), bytes(9))),
  decrypt: (keys, sealed) => all([2, 3], async (length) => hex(await subtle.decrypt({ name: "RSA-OAEP", label: bytes(length) }, await privateOf(keys, "oaep"), Buffer.from(sealed, "hex")))),
};
const exchange = exchanger("crypto-subtle.cjs", steps);

module.exports = probes([
  ({ upstream }) => all(["pkcs1", "pss", "ecdsa", "ed25519"], (kind) => exchange(upstream, "sign", "verify", kind)),
  ({ upstream }) => exchange(upstream, "encrypt", "decrypt"),
  (keys) => all(EVERY, async (kind) => [await privateOf(keys, kind), await publicOf(keys, kind)].map(describe)),
  (keys) => all(EVERY, (kind) => all([privateOf, publicOf], (load) => all(["jwk", "spki", "pkcs8", "raw"], async (format) => subtle.exportKey(format, await load(keys, kind)).then(printable, isWrongFormat)).then(JSON.stringify))),
  (keys) => all(EVERY, (kind) => all([privateOf, publicOf], async (load) => {
    const key = await load(keys, kind);
    return isDeepStrictEqual(await subtle.importKey("jwk", await subtle.exportKey("jwk", key), KINDS[kind][0], true, key.usages), key);
  })),
  (keys) => all(["ecdsa", "ed25519", "x25519"], async (kind) => describe(await subtle.importKey("raw", await subtle.exportKey("raw", await publicOf(keys, kind)), KINDS[kind][0], false, []))),
  () => all(Object.values(KINDS), async ([algorithm, , ...usages]) => [await subtle.generateKey({ ...algorithm, ...GENERATION }, false, usages.flat().reverse())].map((pair) => [describe(pair.publicKey), describe(pair.privateKey)])),
  () => all([[HMAC, ["sign"]], [{ ...HMAC, length: 24 }, ["verify", "verify"]], [{ name: "AES-KW", length: 192 }, ["wrapKey"]], [{ name: "aes-ctr", length: "256" }, ["encrypt"]]], async ([algorithm, usages]) => describe(await subtle.generateKey(algorithm, 1, usages))),
  () => all([["Ed25519", []], ["Ed25519", ["verify"]], ["Ed25519", ["encrypt"]], ["Ed25519", ["other"]], ["Ed25519", "sign"], ["ECDSA", ["sign"]], [{ name: "ECDSA", namedCurve: "secp256k1" }, ["sign"]], [{ name: "AES-GCM", length: 100 }, ["encrypt"]], [{ name: "AES-GCM", length: -1 }, ["encrypt"]], [{ name: "AES-KW", length: 128 }, ["encrypt"]], ["PBKDF2", ["deriveBits"]], ["other", ["sign"]], [{}, ["sign"]], [{ ...HMAC, hash: "MD5" }, ["sign"]], [{ ...KINDS.pss[0], ...GENERATION, modulusLength: 8 }, ["sign"]]], ([algorithm, usages]) => subtle.generateKey(algorithm, true, usages)),
  (keys) => all([["pkcs1", "p256"], ["ecdsa", "p256"], ["ecdh", "rsa"], ["ed25519", "x25519"], ["pss", "pss"]], (values) => publicOf(keys, ...values)),
  ({ p384 }) => all([["spki", derOf(p384.publicKey), ["sign"]], ["pkcs8", derOf(p384.privateKey), []], ["pkcs8", derOf(p384.publicKey), ["sign"]], ["spki", bytes(9), []], ["raw", bytes(97, 4), []], ["raw", "text", []], ["pem", bytes(9), []], ["jwk", "text", []]], ([format, data, usages]) => subtle.importKey(format, data, KINDS.ecdsa[0], true, usages)),
  ({ p384 }) => all([{}, { kty: "RSA" }, { crv: "P-256" }, { alg: "ES256" }, { alg: "ES384" }, { use: "enc" }, { ext: false }, { key_ops: ["verify"] }, { key_ops: ["sign", "sign"] }, { key_ops: ["sign", "other"] }, { d: undefined }, { x: undefined }, { y: jwkOf(p384).x }], async (change) => (await subtle.importKey("jwk", { ...jwkOf(p384), ...change }, KINDS.ecdsa[0], true, ["sign"])).type),
  ({ rsa, ed25519 }) => all([["pkcs1", { ...jwkOf(rsa), alg: "RS512" }], ["pss", { ...jwkOf(rsa), alg: "PS384" }], ["ed25519", { ...jwkOf(ed25519), alg: "EdDSA" }], ["ed25519", { ...jwkOf(ed25519), x: bytes(32).toString("base64url") }]], async ([kind, jwk]) => (await subtle.importKey("jwk", jwk, KINDS[kind][0], true, ["sign"])).type),
  () => all([["raw", bytes(20), "AES-GCM", ["encrypt"]], ["spki", bytes(16), "AES-GCM", ["encrypt"]], ["raw", bytes(16), KINDS.pss[0], ["verify"]], ["raw", bytes(0), HMAC, ["sign"]], ["raw", bytes(4), { ...HMAC, length: 8 }, ["sign"]], ["raw", bytes(4), "HMAC", ["sign"]], ["jwk", { kty: "oct" }, HMAC, ["sign"]], ["jwk", { kty: "EC" }, HMAC, ["sign"]], ["raw", bytes(4), "HKDF", ["sign"]]], ([format, data, algorithm, usages]) => subtle.importKey(format, data, algorithm, false, usages)),
  (keys) => all([["pkcs1", publicOf, "pkcs1"], ["pss", privateOf, "pkcs1"], ["ecdh", privateOf, "ecdh"], ["ecdsa", () => ({}), ""]], async ([algorithm, load, kind]) => subtle.sign(KINDS[algorithm][0], await load(keys, kind), bytes(1))),
  (keys) => all([{ saltLength: 999 }, { saltLength: undefined }, { saltLength: 0 }], async (change) => hex(await subtle.sign({ ...KINDS.pss[0], ...change }, await privateOf(keys, "pss"), bytes(1)))),
  (keys) => all(["pkcs1", "ecdsa", "ed25519"], async (kind) => subtle.verify(KINDS[kind][0], await publicOf(keys, kind), bytes(5), bytes(1))),
  (keys) => all([["ecdh", "otherP256"], ["x25519", "otherX25519"]], ([kind, peer]) => all([null, 256, 128, 264], async (length) => hex(await subtle.deriveBits({ ...KINDS[kind][0], public: await publicOf(keys, kind, peer) }, await privateOf(keys, kind), length)))),
  (keys) => all([privateOf(keys, "ecdh"), publicOf(keys, "x25519"), subtle.importKey("spki", derOf(keys.p384.publicKey), { name: "ECDH", namedCurve: "P-384" }, true, []), undefined, {}], async (peer) => subtle.deriveBits({ name: "ECDH", public: await peer }, await privateOf(keys, "ecdh"), 8)),
  async (keys) => subtle.deriveBits({ name: "X25519", public: await subtle.importKey("raw", bytes(32, 0), "X25519", true, []) }, await privateOf(keys, "x25519"), 8),
  (keys) => all([[{ name: "AES-GCM", length: 192 }, "encrypt"], [{ ...HMAC, length: 64 }, "sign"], [HMAC, "sign"], ["HKDF", "deriveBits"]], async ([algorithm, usage]) => hex(KeyObject.from(await subtle.deriveKey({ name: "ECDH", public: await publicOf(keys, "ecdh") }, await privateOf(keys, "ecdh"), algorithm, false, [usage])).export())),
  () => all([["HKDF", 64], ["HKDF", 7], ["HKDF", null], ["HKDF", 80_000], ["PBKDF2", 64], ["PBKDF2", 64, 0]], async ([name, length, iterations = 2]) => hex(await subtle.deriveBits({ name, hash: "SHA-256", salt: bytes(1), info: bytes(0), iterations }, await subtle.importKey("raw", bytes(3), name, false, ["deriveBits"]), length))),
  () => all([16, 24, 32], (length) => all([{ name: "AES-CBC", iv: bytes(16) }, { name: "AES-CTR", counter: bytes(16), length: 64 }, { name: "AES-GCM", iv: bytes(12) }], (algorithm) => roundTrip(algorithm, length))),
  () => all([{ tagLength: 32 }, { tagLength: 96, additionalData: bytes(5) }, { tagLength: 40 }, { iv: bytes(50) }, { iv: bytes(0) }, { iv: undefined }, { iv: "text" }], (change) => roundTrip({ name: "AES-GCM", iv: bytes(12), ...change })),
  () => all([[2, 16], [1, 16], [12, 16], [128, 16], [0, 16], [129, 16], [64, 8]], ([length, size]) => roundTrip({ name: "AES-CTR", counter: bytes(size, 255), length })),
  () => all([["AES-GCM", 12, 5], ["AES-GCM", 12, 32], ["AES-CBC", 16, 16], ["AES-CBC", 16, 5], ["AES-CBC", 12, 16]], async ([name, iv, length]) => subtle.decrypt({ name, iv: bytes(iv) }, await aes(name), bytes(length))),
  () => all([aes("AES-CBC"), aes("AES-GCM", 16, ["decrypt"]), wrapper()], async (key) => subtle.encrypt({ name: "AES-GCM", iv: bytes(12) }, await key, bytes(1))),
  () => all([wrapper(), aes("AES-CTR", 32), subtle.importKey("raw", bytes(4), { name: "HMAC", hash: "SHA-1" }, true, ["sign"])], async (key) => printable(await subtle.exportKey("jwk", await key))),
  async () => hex(await subtle.wrapKey("raw", await aes("AES-GCM", 32), await wrapper(), "AES-KW")),
  (keys) => all([["jwk", "AES-KW", wrapper(), wrapper()], ["pkcs8", { name: "AES-GCM", iv: bytes(12) }, aes("AES-GCM"), aes("AES-GCM")], ["pkcs8", "RSA-OAEP", publicOf(keys, "oaep"), privateOf(keys, "oaep")], ["jwk", "AES-KW", wrapper(), aes("AES-KW", 16, ["unwrapKey"])], ["jwk", "AES-KW", wrapper(), aes("AES-KW", 24, ["wrapKey"])]], async ([format, algorithm, wrapping, unwrapping]) => {
    const wrapped = await subtle.wrapKey(format, await privateOf(keys, "ed25519"), await wrapping, algorithm);
    return KeyObject.from(await subtle.unwrapKey(format, wrapped, await unwrapping, algorithm, "Ed25519", false, ["sign"])).equals(createPrivateKey(keys.ed25519.privateKey));
  }),
  async () => {
    const key = await subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
    Reflect.set(key, "extractable", true);
    const wrappingKey = await wrapper();
    const attempts = await Promise.allSettled([subtle.exportKey("raw", key), subtle.wrapKey("raw", key, wrappingKey, "AES-KW")]);
    return attempts.map(({ reason }) => reason.message.includes("not extractable"));
  },
  async (keys) => [await privateOf(keys, "ecdsa")].map((key) => [key instanceof CryptoKey, key.constructor.name, types.isCryptoKey(key), Object.keys(key), String(key), describe(structuredClone(key)), createPublicKey(key).equals(createPublicKey(keys.p384.publicKey))]),
  () => all([() => new CryptoKey(), () => subtle.digest("SHA-256", "text"), () => subtle.digest("SHA-224", bytes(1)), () => subtle.exportKey("raw", {})], (work) => work()),
], async (upstream) => ({ ...(await fetchKeys(upstream)), upstream }));
module.exports.steps = steps;

// Key objects in node:crypto: reading, writing and generating them.
const crypto = require("node:crypto");
const { isDeepStrictEqual, promisify, types } = require("node:util");

const { all, fetchKeys, probes } = require("./_cases.cjs");

const { createPrivateKey, createPublicKey, createSecretKey, generateKeyPairSync, KeyObject } = crypto;
const NAMES = ["rsa", "smallRsa", "p256", "p384", "p521", "k256", "ed25519", "x25519"];
const TYPES = ["pkcs8", "spki", "pkcs1", "sec1", "other", undefined];
const PEM = { publicKeyEncoding: { type: "spki", format: "pem" }, privateKeyEncoding: { type: "pkcs8", format: "pem" } };
const describe = (key) => [key.constructor.name, key.type, key.asymmetricKeyType, key.asymmetricKeyDetails, key.symmetricKeySize];
const halves = (pair) => [createPrivateKey(pair.privateKey), createPublicKey(pair.publicKey)];
const jwkOf = (pair) => createPrivateKey(pair.privateKey).export({ format: "jwk" });
const short = (exported) => [typeof exported, crypto.hash("md5", exported)];
const lock = (pair, options) => createPrivateKey(pair.privateKey).export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "é", ...options });

module.exports = probes([
  (keys) => NAMES.map((name) => halves(keys[name]).map(describe)),
  (keys) => ["dsa", "ed448", "pss", "brainpool"].map((name) => halves(keys[name]).map((key) => [key.type, key.asymmetricKeyType])),
  (keys) => NAMES.map((name) => halves(keys[name]).map((key) => key.export({ format: "jwk" }))),
  (keys) => all(["rsa", "p256", "p521", "ed25519"].flatMap((name) => halves(keys[name])), (key) => all(TYPES, (type) => ["pem", "der"].map((format) => short(key.export({ type, format }))))),
  (keys) => NAMES.map((name) => [createPrivateKey, createPublicKey].map((create) => short(create({ key: jwkOf(keys[name]), format: "jwk" }).export({ format: "pem", type: create === createPublicKey ? "spki" : "pkcs8" })))),
  (keys) => all([["rsa", 0, "pkcs1"], ["rsa", 1, "pkcs1"], ["rsa", 0, "pkcs8"], ["p384", 0, "sec1"], ["p384", 1, "spki"]], ([name, half, type]) => all(["pem", "der"], (format) => createPublicKey({ key: halves(keys[name])[half].export({ type, format }), type, format }).equals(halves(keys[name])[1]))),
  ({ rsa, certificates }) => all([rsa.privateKey, certificates.authority, certificates.leaf + rsa.publicKey, rsa.publicKey + certificates.leaf, createPrivateKey(rsa.privateKey), { key: btoa(rsa.publicKey), encoding: "base64" }, new TextEncoder().encode(rsa.publicKey).buffer], (key) => createPublicKey(key).equals(createPublicKey(rsa.publicKey))),
  ({ rsa }) => all(["", "secret", 5, undefined, null, {}, rsa.publicKey.replaceAll("\n", "\\n"), createPublicKey(rsa.publicKey), createSecretKey("a"), { key: rsa.publicKey, format: "text" }, { key: rsa.publicKey, format: "der" }], (key) => createPublicKey(key).type),
  // Node's code for these depends on where OpenSSL gave up.
  () => all([() => createPublicKey("-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n"), () => generateKeyPairSync("rsa", { modulusLength: 256 })], (work) => work()).then((errors) => errors.map(([name]) => name)),
  ({ rsa, certificates }) => all([rsa.publicKey, certificates.leaf, certificates.leaf + rsa.privateKey, rsa.privateKey.slice(0, 300), createPrivateKey(rsa.privateKey), { key: rsa.privateKey, type: "spki" }, { key: rsa.privateKey, passphrase: 5 }, { key: rsa.privateKey, passphrase: "unused" }], (key) => createPrivateKey(key).type),
  ({ p256 }) => all([{ kty: "oct" }, { crv: "P-1" }, { x: 5 }, { y: jwkOf(p256).x }, { d: undefined }], (change) => createPrivateKey({ format: "jwk", key: { ...jwkOf(p256), ...change } }).type),
  ({ rsa, ed25519 }) => all([{ ...jwkOf(rsa), p: undefined }, { ...jwkOf(ed25519), d: "AAAA" }, "text"], (key) => createPrivateKey({ format: "jwk", key }).type),
  ({ rsa }) => createPublicKey({ format: "jwk", key: { kty: "RSA", e: "AQAB", n: Buffer.concat([Buffer.of(0), Buffer.from(jwkOf(rsa).n, "base64")]).toString("base64") } }).equals(createPublicKey(rsa.publicKey)),
  ({ rsa }) => all([{}, { type: "pkcs1" }, { cipher: "AES-128-CBC" }, { cipher: "aes192" }], (options) => all(["é", Buffer.from("é"), undefined], (passphrase) => createPrivateKey({ key: lock(rsa, options), passphrase }).equals(createPrivateKey(rsa.privateKey)))),
  ({ p256 }) => all(["é", undefined], (passphrase) => createPublicKey({ key: lock(p256, { format: "der" }), format: "der", type: "pkcs8", passphrase }).type),
  ({ p256 }) => all([{}, { type: "sec1" }, { type: "sec1", format: "der" }, { cipher: undefined }, { passphrase: undefined }, { cipher: "none" }, { format: "jwk" }, { format: undefined }], (options) => lock(p256, options).split(/[\n,]/, 1)),
  ({ p256 }) => all([undefined, {}, "pem"], (options) => createPublicKey(p256.publicKey).export(options)),
  () => all([undefined, {}, { format: "buffer" }, { format: "jwk" }, { format: "pem" }, 5], (options) => createSecretKey("6162", "hex").export(options)),
  ({ p256, otherP256 }) => all([...halves(p256), ...halves(otherP256), createSecretKey("a"), "text"], (key) => [halves(p256)[0].equals(key), isDeepStrictEqual(halves(p256)[1], key)]),
  ({ p256 }) => [createSecretKey("a"), ...halves(p256)].map((key) => [describe(key), key instanceof KeyObject, types.isKeyObject(key), String(key), JSON.stringify(key), structuredClone(key).equals(key)]),
  () => all([() => new KeyObject("secret", {}), () => KeyObject.from({}), () => createSecretKey(5), () => createSecretKey(createSecretKey("a"))], (work) => work()),
  () => all([["rsa", { modulusLength: 1024 }], ["rsa", { modulusLength: 512, publicExponent: 3 }], ["ec", { namedCurve: "prime256v1" }], ["ec", { namedCurve: "P-384" }], ["ec", { namedCurve: "secp256k1" }], ["ed25519"], ["x25519", {}]], (values) => Object.values(generateKeyPairSync(...values)).map(describe)),
  () => all([["rsa"], ["rsa", {}], ["rsa", { modulusLength: -1 }], ["ec", {}], ["ec", { namedCurve: "none" }], ["ec", { namedCurve: "P-256", paramEncoding: "x" }], ["other", {}], [5], ["ed25519", { publicKeyEncoding: 5 }], ["ed25519", { publicKeyEncoding: { type: "pkcs1", format: "pem" } }]], (values) => generateKeyPairSync(...values)),
  () => Object.entries(generateKeyPairSync("ed25519", { publicKeyEncoding: { format: "jwk" }, privateKeyEncoding: { type: "pkcs8", format: "der" } })).map(([name, key]) => [name, key.length ?? Object.keys(key)]),
  async () => Object.entries(await promisify(crypto.generateKeyPair)("ec", { namedCurve: "P-256", ...PEM })).map(([name, key]) => [name, key.length]),
  () => new Promise((resolve) => crypto.generateKeyPair("x25519", (error, ...pair) => resolve([error, pair.map(describe)]))),
  () => new Promise((resolve) => crypto.generateKeyPair("rsa", { modulusLength: 256 }, (error) => resolve(error instanceof Error))),
  () => all([["ed25519"], ["ec", {}, () => {}]], (values) => crypto.generateKeyPair(...values)),
  () => ["prime256v1", "secp384r1", "secp521r1", "secp256k1"].map((name) => crypto.getCurves().includes(name)),
], fetchKeys);

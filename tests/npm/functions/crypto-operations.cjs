// Signatures, RSA encryption and key agreement in node:crypto.
const crypto = require("node:crypto");
const { Readable } = require("node:stream");
const { pipeline } = require("node:stream/promises");
const { promisify } = require("node:util");

const { all, exchanger, fetchKeys, probes } = require("./_cases.cjs");

const { constants, createECDH, createPrivateKey, createPublicKey, createSign, createVerify, sign, verify } = crypto;
const DATA = Buffer.from("é data");
const PSS = { padding: constants.RSA_PKCS1_PSS_PADDING };
const FIXED = { dsaEncoding: "ieee-p1363" };
const short = (bytes) => crypto.hash("md5", bytes);
const ecdhOf = (pair, curve = "prime256v1") => createECDH(curve).setPrivateKey(createPrivateKey(pair.privateKey).export({ format: "jwk" }).d, "base64url");
const agree = (own, peer) => crypto.diffieHellman({ privateKey: createPrivateKey(own.privateKey), publicKey: createPublicKey(peer.publicKey) });

const steps = {
  sign: (keys, name, hash, options) => sign(hash, DATA, { key: keys[name].privateKey, ...options }).toString("hex"),
  verify: (keys, signature, name, hash, options) => [DATA, DATA.subarray(1)].map((data) => verify(hash, data, { key: keys[name].publicKey, ...options }, Buffer.from(signature, "hex"))),
  encrypt: (keys, options) => crypto.publicEncrypt({ key: keys.rsa.publicKey, ...options }, DATA).toString("hex"),
  decrypt: (keys, sealed, options) => crypto.privateDecrypt({ key: keys.rsa.privateKey, ...options }, Buffer.from(sealed, "hex")).toString(),
  lock: (keys, name, type) => createPrivateKey(keys[name].privateKey).export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "é" }),
  unlock: (keys, key, name) => createPrivateKey({ key, passphrase: "é" }).equals(createPrivateKey(keys[name].privateKey)),
};
const exchange = exchanger("crypto-operations.cjs", steps);

module.exports = probes([
  ({ upstream }) => all([["rsa", "sha256"], ["rsa", "sha256", PSS], ["rsa", "sha1", { ...PSS, saltLength: -1 }], ["smallRsa", "sha3-256", { ...PSS, saltLength: 0 }], ["p256", "sha256"], ["p256", "sha512", FIXED], ["p384", "sha1"], ["p521", "sha512", FIXED], ["k256", "sha256"], ["p256", null], ["ed25519", null]], (values) => exchange(upstream, "sign", "verify", ...values)),
  ({ upstream }) => all([{}, { oaepHash: "sha256" }, { oaepHash: "SHA-512", oaepLabel: "label" }], (options) => exchange(upstream, "encrypt", "decrypt", options)),
  ({ upstream }) => all([["rsa", "pkcs1"], ["p256", "sec1"], ["ed25519", "pkcs8"]], (values) => exchange(upstream, "lock", "unlock", ...values)),
  ({ rsa }) => all(["md5", "sha1", "sha224", "RSA-SHA256", "sha256WithRSAEncryption", "SHA384", "sha512-224", "sha512-256", "sha3-224", "sha3-512", null, undefined, "none", 5], (hash) => short(sign(hash, DATA, rsa.privateKey))),
  ({ rsa }) => all([undefined, "", rsa.publicKey, createPublicKey(rsa.publicKey), crypto.createSecretKey("a"), { key: createPrivateKey(rsa.privateKey) }, { key: rsa.privateKey, padding: 4 }, { key: rsa.privateKey, padding: "1" }, { key: rsa.privateKey, dsaEncoding: "x" }, { key: rsa.privateKey, ...PSS, saltLength: 999 }, { key: rsa.privateKey, ...PSS, saltLength: 1.5 }], (key) => short(sign("sha256", DATA, key))),
  ({ ed25519, x25519 }) => all([[null, ed25519], ["sha512", ed25519], [null, x25519]], ([hash, pair]) => sign(hash, "text", pair.privateKey)),
  ({ rsa }) => all([0, 20, 32, -1, -2, undefined], (saltLength) => verify("sha256", DATA, { key: rsa.publicKey, ...PSS, saltLength }, sign("sha256", DATA, { key: rsa.privateKey, ...PSS, saltLength: 32 }))),
  (keys) => all(["rsa", "p256", "ed25519"], (name) => all([Buffer.alloc(0), Buffer.alloc(64), Buffer.alloc(256, 255), "text"], (signature) => verify(null, DATA, keys[name].publicKey, signature))),
  ({ p256 }) => all([10, 64], (length) => createVerify("sha256").verify({ key: p256.publicKey, ...FIXED }, Buffer.alloc(length))),
  ({ p256, certificates }) => all([p256.privateKey, certificates.leaf, crypto.createSecretKey("a")], (key) => verify("sha256", DATA, key, sign("sha256", DATA, p256.privateKey))),
  async ({ p384 }) => promisify(verify)("sha384", DATA, p384.publicKey, await promisify(sign)("sha384", DATA, p384.privateKey)),
  ({ x25519 }) => new Promise((resolve) => sign(null, DATA, x25519.privateKey, (error) => resolve(error instanceof Error))),
  ({ smallRsa }) => all(["hex", "base64url", "buffer", undefined], (encoding) => short(createSign("RSA-SHA1").update("6162", "hex").update(DATA).sign(smallRsa.privateKey, encoding))),
  ({ rsa }) => createVerify("sha256").update(DATA).verify(rsa.publicKey, sign("sha256", DATA, rsa.privateKey).toString("base64"), "base64"),
  ({ rsa }) => all([(signer) => signer.update("a"), (signer) => signer.sign(rsa.privateKey)], (again) => again([createSign("sha1")].find((signer) => signer.sign(rsa.privateKey)))),
  ({ ed25519 }) => all([() => createSign("none"), () => createSign(), () => createSign("sha1").sign(), () => createSign("sha1").update(5), () => createSign("sha512").sign(ed25519.privateKey)], (work) => work()),
  async ({ rsa }) => {
    const [signer, verifier] = [createSign("sha256"), new crypto.Verify("sha256")];
    await pipeline(Readable.from(["a", "b"]), signer);
    verifier.write("a");
    verifier.end("b");
    return [signer instanceof crypto.Sign, verifier.verify(rsa.publicKey, signer.sign(rsa.privateKey))];
  },
  ({ rsa }) => all([rsa.publicKey, rsa.privateKey], (key) => crypto.publicDecrypt(key, crypto.privateEncrypt(rsa.privateKey, DATA))),
  ({ smallRsa }) => short(crypto.publicEncrypt({ key: smallRsa.publicKey, padding: constants.RSA_NO_PADDING }, Buffer.alloc(128, 1))),
  ({ rsa }) => crypto.privateDecrypt({ key: rsa.privateKey, padding: constants.RSA_NO_PADDING }, crypto.publicEncrypt({ key: rsa.publicKey, padding: constants.RSA_PKCS1_PADDING }, DATA)).filter((_, at) => at < 2 || at > 247),
  ({ rsa }) => all([[{}, 214], [{}, 215], [{ padding: 1 }, 246], [{ padding: 3 }, 5], [{ padding: 6 }, 5], [{ oaepHash: "none" }, 5], [{ oaepHash: 5 }, 5]], ([options, length]) => crypto.publicEncrypt({ key: rsa.publicKey, ...options }, Buffer.alloc(length)).length),
  ({ rsa, p256 }) => all([() => crypto.privateDecrypt(rsa.privateKey, Buffer.alloc(256, 1)), () => crypto.privateDecrypt(rsa.privateKey, Buffer.alloc(300)), () => crypto.privateDecrypt(createPublicKey(rsa.publicKey), DATA), () => crypto.publicDecrypt(rsa.publicKey, crypto.privateEncrypt({ key: rsa.privateKey, padding: 3 }, Buffer.alloc(256, 1))), () => crypto.publicEncrypt(p256.publicKey, DATA)], (work) => work()),
  (keys) => all([["p256", "otherP256"], ["p521", "p521"], ["k256", "k256"], ["x25519", "otherX25519"], ["p256", "x25519"], ["rsa", "rsa"], ["ed25519", "ed25519"]], ([own, peer]) => agree(keys[own], keys[peer])),
  ({ p256 }) => all([undefined, {}, { privateKey: createPublicKey(p256.publicKey), publicKey: createPublicKey(p256.publicKey) }], (options) => crypto.diffieHellman(options)),
  ({ p256, otherP256 }) => all([undefined, "compressed", "hybrid", "other"], (format) => [ecdhOf(p256).getPublicKey("hex", format), ecdhOf(otherP256).computeSecret(ecdhOf(p256).getPublicKey("base64", format), "base64", "hex")]),
  ({ p521 }) => [ecdhOf(p521, "secp521r1").getPrivateKey("hex"), crypto.ECDH.convertKey(ecdhOf(p521, "secp521r1").getPublicKey(null, "compressed"), "secp521r1", null, "hex")],
  () => all([Buffer.of(1), Buffer.of(0, 0, 2), Buffer.alloc(32), Buffer.alloc(32, 255)], (secret) => [createECDH("secp256k1").setPrivateKey(secret)].map((ecdh) => [ecdh.getPrivateKey(), ecdh.getPublicKey("hex")])),
  () => [[createECDH("secp384r1"), new crypto.ECDH("secp384r1")]].map(([one, other]) => [one.generateKeys().length, other.generateKeys("hex", "compressed").length, one.computeSecret(other.getPublicKey()).equals(other.computeSecret(one.getPublicKey()))]),
  ({ p256 }) => all([() => createECDH("none"), () => createECDH("P-256"), () => createECDH(), () => createECDH("prime256v1").getPublicKey(), () => createECDH("prime256v1").getPrivateKey(), () => createECDH("prime256v1").computeSecret(ecdhOf(p256).getPublicKey()), () => ecdhOf(p256).computeSecret(Buffer.alloc(65, 4)), () => crypto.ECDH.convertKey(Buffer.alloc(65, 4), "prime256v1")], (work) => work()),
], async (upstream) => ({ ...(await fetchKeys(upstream)), upstream }));
module.exports.steps = steps;

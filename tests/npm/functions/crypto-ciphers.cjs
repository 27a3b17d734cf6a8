// createCipheriv and createDecipheriv.
const crypto = require("node:crypto");
const { Readable, Transform } = require("node:stream");
const { text } = require("node:stream/consumers");

const { all, probes, thrown } = require("./_cases.cjs");

const bytes = (length) => Buffer.alloc(length, "0123456789abcdefg");
const NAMES = [...[128, 192, 256].flatMap((bits) => ["cbc", "ctr", "ecb", "gcm"].map((mode) => `aes-${bits}-${mode}`)), "chacha20-poly1305", "aes128", "id-aes256-GCM", "aes192-wrap", "id-aes256-wrap"];
const start = (create) => (name, options) => create(name, bytes(crypto.getCipherInfo(name).keyLength), bytes(crypto.getCipherInfo(name).ivLength ?? 0), options);
const [encrypting, decrypting] = [start(crypto.createCipheriv), start(crypto.createDecipheriv)];
const run = (cipher, input) => Buffer.concat([cipher.update(input), cipher.final()]);
const isAuthenticated = (name) => /gcm|poly/i.test(name);
const gcm = (options) => encrypting("aes-128-gcm", options);

function seal(name, input, options) {
  const cipher = encrypting(name, options);
  return isAuthenticated(name) ? [run(cipher.setAAD(bytes(3)), input), cipher.getAuthTag()] : [run(cipher, input)];
}

function open(name, [input, tag], options) {
  const cipher = decrypting(name, options);
  return run(tag ? cipher.setAuthTag(tag).setAAD(bytes(3)) : cipher, input);
}

/** A wrong key length leaves an error in OpenSSL's queue, and Node reports it for the next failure. This is that failure. */
const clearErrors = () => thrown(() => decrypting("aes-128-cbc").final());

module.exports = probes([
  () => all([16, 5], (length) => all([encrypting, decrypting], (create) => run(create("aes-128-cbc").setAutoPadding(false), bytes(length)))),
  () => all([0, 5, 16], (length) => run(decrypting("aes-128-cbc"), bytes(length))),
  () => NAMES.map((name) => [crypto.getCiphers().includes(name) || name, crypto.getCipherInfo(name)]),
  () => all([["none"], [419], ["AES-128-CBC", { keyLength: 32 }], ["aes-128-cbc", { ivLength: 12 }], ["aes-128-gcm", { ivLength: 20 }], [null]], (values) => crypto.getCipherInfo(...values)),
  () => all(NAMES, (name) => [seal(name, bytes(40)).map((part) => part.toString("hex")), open(name, seal(name, bytes(40))).equals(bytes(40))]),
  () => all(["aes-128-cbc", "aes-128-ctr", "aes-128-gcm", "chacha20-poly1305"], (name) => [encrypting(name), decrypting(name)].map((cipher) => [0, 5, 11, 1, 47].map((length) => cipher.update(bytes(length)).toString("hex")))),
  () => all(["aes-256-cbc", "aes-256-gcm"], (name) => [seal(name, bytes(2_500_000))].map((sealed) => [crypto.hash("md5", sealed[0]), sealed[1], open(name, sealed).length])),
  () => all(["hex", "base64", "base64url", "latin1"], (encoding) => {
    const [cipher, decipher] = [encrypting("aes-128-ctr"), decrypting("aes-128-ctr")];
    const sealed = cipher.update("é€", "utf8", encoding) + cipher.update("😀", undefined, encoding) + cipher.final(encoding);
    return [sealed, ...Array.from(Buffer.from(sealed, encoding), (byte) => decipher.update(Buffer.of(byte), null, "utf8")), decipher.final("utf-8")];
  }),
  () => all([["none", 16, 16], ["aes-128-cbc", 15, 16], ["aes-128-cbc", 16, 12], ["aes-128-ecb", 16, 16], ["aes-128-gcm", 16, 0], ["aes-128-gcm", 16, 1], ["AES-128-GCM", 16, 60], ["chacha20-poly1305", 32, 13], ["chacha20-poly1305", 32, 8], ["aes128-wrap", 16, 4], [5, 16, 16]], ([name, key, iv]) => run(crypto.createCipheriv(name, bytes(key), bytes(iv)), bytes(4))),
  () => all([["aes-128-ecb", bytes(16), null], ["aes-128-cbc", bytes(16), null], ["aes-128-cbc", bytes(16)], ["aes-128-cbc", crypto.createSecretKey(bytes(16)), "sixteen letters."], ["aes-128-cbc", "00".repeat(16), bytes(16), { encoding: "hex" }], ["aes-128-cbc", 5, bytes(16)]], (values) => run(crypto.createCipheriv(...values), "a")),
  () => all([["aes-128-gcm", 4], ["aes-128-gcm", 12], ["aes-128-gcm", 5], ["aes-128-gcm", -1], ["chacha20-poly1305", 8], ["chacha20-poly1305", 17]], ([name, authTagLength]) => [seal(name, "a", { authTagLength })].map((sealed) => [sealed, open(name, sealed, { authTagLength })])),
  () => all(["aes-128-gcm", "chacha20-poly1305"], (name) => all([bytes(16), bytes(3), bytes(17), seal(name, "a")[1].subarray(0, 12)], (tag) => open(name, [seal(name, "a")[0], tag]))),
  () => all([() => open("aes-128-gcm", seal("aes-128-gcm", "a"), { authTagLength: 12 }), () => run(decrypting("aes-128-gcm"), "a"), () => open("aes128-wrap", [bytes(24)]), () => seal("aes128-wrap", bytes(9))], (work) => work()),
  () => all([(cipher) => cipher.final(), (cipher) => cipher.update("a"), (cipher) => cipher.setAAD(bytes(1)), (cipher) => cipher.setAutoPadding(), (cipher) => cipher.getAuthTag()], (again) => again([gcm()].find((cipher) => cipher.final()))),
  () => all([() => gcm().getAuthTag(), () => gcm().update(5), () => gcm().update("abc", "hex"), () => gcm().update("a", "utf8", "none"), () => gcm().setAuthTag, () => encrypting("aes128").setAAD(bytes(1)), () => decrypting("aes128").setAuthTag(bytes(16)), () => decrypting("aes-128-gcm").setAuthTag(bytes(16)).setAuthTag(bytes(16)), () => [gcm()].map((cipher) => cipher.update("a") && cipher.setAAD(bytes(1)))], (work) => work()),
  () => [decrypting("aes-128-gcm")].map((cipher) => [cipher.setAAD(bytes(3)).update(seal("aes-128-gcm", "late tag")[0]), cipher.setAuthTag(seal("aes-128-gcm", "late tag")[1].toString("hex"), "hex").final()]),
  () => text(Readable.from(["é", "a".repeat(40)]).pipe(encrypting("aes-256-cbc")).pipe(decrypting("aes-256-cbc"))),
  () => [encrypting("aes-128-ctr", { highWaterMark: 5 }).writableHighWaterMark, crypto.createHash("md5", { encoding: "hex" }).end("a").read()],
  () => text(decrypting("aes-128-cbc").end(bytes(16))),
  () => [gcm()].map((cipher) => [cipher.constructor.name, cipher instanceof crypto.Cipheriv, cipher instanceof crypto.Decipheriv, cipher.end("a") instanceof Transform, cipher.read()]),
], clearErrors);

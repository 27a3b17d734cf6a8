const argon2 = require("argon2");
const bcrypt = require("bcrypt");

const cases = require("./_cases.cjs");

const SALT = "$2b$04$abcdefghijklmnopqrstuu";
const PASSWORDS = ["", "pässword", "a\0b", "x".repeat(71), "x".repeat(72), "x".repeat(300)];
const quick = { salt: Buffer.from("0123456789abcdef"), memoryCost: 1024, timeCost: 2 };

module.exports = cases.probes([
  () => ["2a", "2b"].flatMap((version) => PASSWORDS.map((password) => bcrypt.hashSync(password, SALT.replace("2b", version)))),
  () => bcrypt.hash(Buffer.from([0xff, 1]), SALT),
  async () => {
    const hash = await bcrypt.hash("secret", 5);
    return [bcrypt.getRounds(hash), hash.length, hash === (await bcrypt.hash("secret", 5)), await bcrypt.compare("secret", hash), bcrypt.compareSync("other", hash)];
  },
  () => [bcrypt.genSaltSync(1).slice(0, 7), bcrypt.compareSync("a", "not a hash"), bcrypt.compareSync("a", SALT)],
  () => bcrypt.hash("a", "not a salt"),
  () => bcrypt.getRounds("not a hash"),
  () => Promise.all([argon2.argon2d, argon2.argon2i, argon2.argon2id].map((type) => argon2.hash("pässword", { ...quick, type }))),
  () => argon2.hash("a", { ...quick, version: 0x10, parallelism: 1, hashLength: 70, secret: Buffer.from("pepper"), associatedData: Buffer.from("data") }),
  async () => (await argon2.hash("a", { ...quick, raw: true })).toString("hex"),
  () => argon2.hash("a", { salt: Buffer.from("short") }),
  // The defaults, which take 64 MiB.
  async () => {
    const hash = await argon2.hash("secret");
    return [await argon2.verify(hash, "secret"), await argon2.verify(hash, "other"), argon2.needsRehash(hash)];
  },
]);

const { createHmac, createPublicKey, createSecretKey } = require("node:crypto");
const jwt = require("jsonwebtoken");
const cases = require("./_cases.cjs");

const token = jwt.sign({ sub: "é", iat: 1_700_000_000 }, "secret");
const ALGORITHMS = { RS256: "rsa", RS512: "rsa", PS256: "rsa", ES256: "p256", ES384: "p384", ES512: "p521" };

const steps = {
  sign: (keys, algorithm, name) => jwt.sign({ sub: "é", iat: 1 }, keys[name].privateKey, { algorithm }),
  verify: (keys, signed, algorithm, name) => jwt.verify(signed, keys[name].publicKey, { algorithms: [algorithm] }),
};
const exchange = cases.exchanger("jsonwebtoken.js", steps);
const withKeys = (work) => async (upstream) => work(await cases.fetchKeys(upstream));

function outcome(work) {
  try {
    return work();
  } catch (error) {
    return error.message;
  }
}

// Verifies a token that anyone could make: its HMAC is keyed with the public key's text.
function verifyForgery(publicKey, options) {
  const signed = [{ alg: "HS256" }, { sub: "admin" }].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return outcome(() => jwt.verify(`${signed}.${createHmac("sha256", publicKey).update(signed).digest("base64url")}`, publicKey, options));
}

function publicTexts({ certificates, ...pairs }) {
  const { publicKey } = pairs.rsa;
  const rewritten = [publicKey.replaceAll("\n", "\r\n"), publicKey.replaceAll("\n", " \n"), publicKey.trim(), `A comment\n${publicKey}more`, `\ufeff${publicKey}`, `${publicKey}-----BEGIN X-----\n`, `${publicKey}-----\\n`, publicKey.replace(/(?<=[^-])\n(?=[^-])/g, "")];
  return [...Object.values(pairs).map((pair) => pair.publicKey), ...Object.values(certificates), ...rewritten, Buffer.from(publicKey), createPublicKey(publicKey).export({ type: "pkcs1", format: "pem" })];
}

module.exports = cases({
  confused: withKeys((keys) => publicTexts(keys).map((key) => [verifyForgery(key), verifyForgery(key, { algorithms: ["RS256", "HS256"] })])),
  notSecret: withKeys(({ rsa }) => cases.thrown(() => createHmac("sha256", createPublicKey(rsa.publicKey)))),
  exchanged: (upstream) => Promise.all(Object.entries(ALGORITHMS).map((pair) => exchange(upstream, "sign", "verify", ...pair))),
  wrongKey: withKeys((keys) => ["otherP256", "p384", "rsa"].map((name) => outcome(() => steps.verify(keys, steps.sign(keys, "ES256", "p256"), "ES256", name)))),
  // The package has no EdDSA, and refuses short RSA keys.
  refused: withKeys((keys) => [["EdDSA", "ed25519"], ["ES256", "ed25519"], ["RS256", "smallRsa"], ["HS256", "rsa"]].map((pair) => outcome(() => steps.sign(keys, ...pair)))),
  certificate: withKeys((keys) => jwt.verify(steps.sign(keys, "RS256", "rsa"), keys.certificates.authority)),
  sign: () => [token, jwt.sign({ iat: 1 }, createSecretKey(Buffer.from("k")), { algorithm: "HS512" })],
  verify: () => new Promise((resolve) => jwt.verify(token, "secret", { algorithms: ["HS256"] }, (_, claims) => resolve(claims))),
  forged: () => cases.thrown(() => jwt.verify(token, "other")),
  expired: () => cases.thrown(() => jwt.verify(token, "secret", { maxAge: "1h" })),
});
module.exports.steps = steps;

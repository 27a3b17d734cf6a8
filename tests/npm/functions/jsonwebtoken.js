const { createHmac, createPublicKey, createSecretKey } = require("node:crypto");
const jwt = require("jsonwebtoken");
const cases = require("./_cases.cjs");

const token = jwt.sign({ sub: "é", iat: 1_700_000_000 }, "secret");
const RSA = `-----BEGIN PUBLIC KEY-----
MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA1rx1QwSxXSdxq7riLtbF
BL/JQ2KBgECIhCbQLVD+As0O2EcZW0NFbNlkChr0AJfwWCLegf48uv2S0f3+w1wn
AoMWf26CEiyTlh/zsK6WkkPpHmVB+pR1sJou8weRNjBlLDCCnT6NoT/u+CCgIU4n
Wbomf9QX+H6/7ayIgzVF9k8tdWoBy2E8GG9jym7LaJElNo/N+h/odnwT63MwzDGf
UTdoaRTIAG/neVvPBYBQnb3SHD+2yNAhpzuZzPbFjIU3XDoaK1hNt2NQShu3aAnZ
GcEPuE0sGMVPzTuPSm9ynjMH2WOonrAC9+2juIahDvxnzde0ZLlf/F5ri83JHjZZ
6wIDAQAB
-----END PUBLIC KEY-----
`;
const EC = `-----BEGIN PUBLIC KEY-----
MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEu6/w7A7PCJnS07923y5lO4FGlCMM
35S+R62jqVLaAWvImzksB40jGpvaDqMYJUUa6I7wfvpYg/QfiUCwCWbzQg==
-----END PUBLIC KEY-----
`;

// Verifies a token that anyone could make: its HMAC is keyed with the public key's text.
function verifyForgery(publicKey, options) {
  const signed = [{ alg: "HS256" }, { sub: "admin" }].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  try {
    return jwt.verify(`${signed}.${createHmac("sha256", publicKey).update(signed).digest("base64url")}`, publicKey, options);
  } catch (error) {
    return error.message;
  }
}

module.exports = cases({
  confused: () => [RSA, EC, Buffer.from(RSA), RSA.replaceAll("\n", "\r\n"), `A comment\n${EC}`].flatMap((key) => [verifyForgery(key), verifyForgery(key, { algorithms: ["RS256", "HS256"] })]),
  keys: () => [RSA, { key: EC }].map(createPublicKey).map((key) => [key.type, key.asymmetricKeyType]),
  notSecret: () => cases.thrown(() => createHmac("sha256", createPublicKey(RSA))),
  sign: () => [token, jwt.sign({ iat: 1 }, createSecretKey(Buffer.from("k")), { algorithm: "HS512" })],
  verify: () => new Promise((resolve) => jwt.verify(token, "secret", { algorithms: ["HS256"] }, (_, claims) => resolve(claims))),
  forged: () => cases.thrown(() => jwt.verify(token, "other")),
  expired: () => cases.thrown(() => jwt.verify(token, "secret", { maxAge: "1h" })),
});

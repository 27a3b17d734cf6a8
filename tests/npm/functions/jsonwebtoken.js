const { createSecretKey } = require("node:crypto");
const jwt = require("jsonwebtoken");
const cases = require("./_cases.cjs");

const token = jwt.sign({ sub: "é", iat: 1_700_000_000 }, "secret");

module.exports = cases({
  sign: () => [token, jwt.sign({ iat: 1 }, createSecretKey(Buffer.from("k")), { algorithm: "HS512" })],
  verify: () => new Promise((resolve) => jwt.verify(token, "secret", { algorithms: ["HS256"] }, (_, claims) => resolve(claims))),
  forged: () => cases.thrown(() => jwt.verify(token, "other")),
  expired: () => cases.thrown(() => jwt.verify(token, "secret", { maxAge: "1h" })),
});

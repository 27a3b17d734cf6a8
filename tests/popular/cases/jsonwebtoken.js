import { generateKeyPairSync } from "node:crypto";

import jwt from "jsonwebtoken";

import { answer, thrown } from "./_shared.js";

export default answer(async () => {
  const token = jwt.sign({ user: "é", iat: 1000 }, "secret", { expiresIn: "1h" });
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return [token, await thrown(() => jwt.verify(token, "secret")), jwt.verify(jwt.sign({ iat: 1 }, privateKey, { algorithm: "ES256" }), publicKey)];
});

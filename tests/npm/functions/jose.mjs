import { createPrivateKey, createPublicKey } from "node:crypto";

import * as jose from "jose";

import cases from "./_cases.cjs";

const SIGNATURES = { RS256: "rsa", PS256: "rsa", PS512: "rsa", ES256: "p256", ES384: "p384", ES512: "p521", EdDSA: "ed25519" };
const ENCRYPTIONS = [
  ["RSA-OAEP", "A128CBC-HS256", "rsa"],
  ["RSA-OAEP-256", "A256GCM", "rsa"],
  ["ECDH-ES", "A192GCM", "p256"],
  ["ECDH-ES+A128KW", "A256CBC-HS512", "p521"],
  ["ECDH-ES+A256KW", "A128GCM", "x25519"],
  ["A256KW", "A192CBC-HS384"],
  ["A256GCMKW", "A256GCM"],
  ["PBES2-HS384+A192KW", "A256GCM"],
  ["dir", "A256GCM"],
];
const SECRET = new Uint8Array(32).fill(7);

const steps = {
  sign: async (keys, alg, name) => new jose.SignJWT({ sub: "é" }).setProtectedHeader({ alg, kid: name }).sign(await jose.importPKCS8(keys[name].privateKey, alg)),
  verify: async (keys, token, alg, name) => jose.jwtVerify(token, await jose.importSPKI(keys[name].publicKey, alg)),
  encrypt: (keys, alg, enc, name) => new jose.EncryptJWT({ sub: "é" }).setProtectedHeader({ alg, enc }).encrypt(name ? createPublicKey(keys[name].publicKey) : SECRET),
  decrypt: async (keys, token, alg, _, name) => (await jose.jwtDecrypt(token, name ? createPrivateKey(keys[name].privateKey) : SECRET, { keyManagementAlgorithms: [alg] })).payload,
  async signWithNewKey(_, alg) {
    const { privateKey, publicKey } = await jose.generateKeyPair(alg);
    return new jose.SignJWT({ sub: "new" }).setProtectedHeader({ alg, jwk: await jose.exportJWK(publicKey) }).sign(privateKey);
  },
  verifyEmbedded: async (_, token) => (await jose.jwtVerify(token, jose.EmbeddedJWK)).payload,
};
const exchange = cases.exchanger("jose.mjs", steps);
const withKeys = (work) => async (upstream) => work(await cases.fetchKeys(upstream), upstream);

const handler = cases({
  signatures: (upstream) => Promise.all(Object.entries(SIGNATURES).map((pair) => exchange(upstream, "sign", "verify", ...pair))),
  encryptions: (upstream) => Promise.all(ENCRYPTIONS.map((choice) => exchange(upstream, "encrypt", "decrypt", ...choice))),
  newKeys: (upstream) => Promise.all(["RS256", "ES256", "EdDSA"].map((alg) => exchange(upstream, "signWithNewKey", "verifyEmbedded", alg))),
  keySet: withKeys(async (keys, upstream) => {
    const keySet = jose.createRemoteJWKSet(new URL(`${upstream}/jwks`));
    return cases.all([...Object.entries(SIGNATURES), ["ES256", "otherP256"]], async (pair) => (await jose.jwtVerify(await steps.sign(keys, ...pair), keySet)).payload);
  }),
  wrongKey: withKeys(async (keys) => [
    await cases.thrown(async () => steps.verify(keys, await steps.sign(keys, "ES256", "p256"), "ES256", "otherP256")),
    await cases.thrown(async () => steps.decrypt(keys, await steps.encrypt(keys, "ECDH-ES", "A128GCM", "p256"), "ECDH-ES", "", "otherP256")),
  ]),
  certificate: withKeys(async ({ certificates }) => jose.calculateJwkThumbprint(await jose.importX509(certificates.leaf, "ES256"))),
});
export default Object.assign(handler, { steps });

// An issuer of tokens, which jose signs. It prints its origin, and another that takes orders at POST /NAME.
// Usage: issuer.js ADDRESS [DIRECTORY], where the directory has server.pem and server.key for TLS.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { SignJWT, UnsecuredJWT, exportJWK, exportSPKI } from 'jose';

const [address, certificates] = process.argv.slice(2);

// A key's name is its type, and perhaps more after a dot.
const TYPES = {
  rsa: ['rsa', { modulusLength: 2048 }],
  p256: ['ec', { namedCurve: 'P-256' }],
  p384: ['ec', { namedCurve: 'P-384' }],
  p521: ['ec', { namedCurve: 'P-521' }],
  ed25519: ['ed25519'],
};
const pairs = {};
const pair = (name) => (pairs[name] ??= generateKeyPairSync(...TYPES[name.split('.')[0]]));
const withoutNulls = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));

const answers = {};
const asked = [];

const orders = {
  // In `claims` and `header`, null removes a default.
  async sign({ key, claims, header }) {
    const now = Math.floor(Date.now() / 1000);
    const payload = withoutNulls({ iss: `${origin}/realm`, aud: 'api', sub: 'alice', exp: now + 3600, ...claims });
    const fields = withoutNulls({ alg: 'ES256', kid: key, ...header });
    if (fields.alg === 'none') return new UnsecuredJWT(payload).encode();
    const { publicKey, privateKey } = pair(key);
    const secret = fields.alg.startsWith('HS') ? Buffer.from(await exportSPKI(publicKey)) : privateKey;
    const crit = Object.fromEntries((fields.crit ?? []).map((name) => [name, true]));
    return new SignJWT(payload).setProtectedHeader(fields).sign(secret, { crit });
  },
  jwk: async (name) => ({ ...(await exportJWK(pair(name).publicKey)), kid: name }),
  answer: ({ path, ...answer }) => (answers[path] = answer),
  asked: () => asked,
};

function serve(request, response) {
  asked.push(request.url);
  const { status = 200, headers, body = {}, padding = 0, hangs } = answers[request.url] ?? { status: 404 };
  response.writeHead(status, headers);
  response.write((typeof body === 'string' ? body : JSON.stringify(body)) + ' '.repeat(padding));
  if (!hangs) response.end();
}

async function listen(server) {
  await once(server.listen(0, address), 'listening');
  return server.address().port;
}

const read = (name) => readFileSync(`${certificates}/${name}`);
const origin = certificates
  ? `https://localhost:${await listen(https.createServer({ cert: read('server.pem'), key: read('server.key') }, serve))}`
  : `http://${address}:${await listen(http.createServer(serve))}`;
const control = http.createServer(async (request, response) => {
  response.end(JSON.stringify(await orders[request.url.slice(1)](await json(request))));
});
console.log(origin, `http://${address}:${await listen(control)}`);

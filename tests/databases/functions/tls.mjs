import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { Duplex } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import tls from "node:tls";

import { answering, story, thrown } from "./_sockets.mjs";

const open = ({ ports, ca }, server, options) => tls.connect({ host: "localhost", port: ports[server], ca, ...options });
const echo = (...target) => story(open(...target).end("echo\né"));

async function secured(socket, read) {
  await once(socket, "secureConnect");
  const result = await read(socket);
  socket.destroy();
  return result;
}

async function failure(socket) {
  const [{ code, message }] = await once(socket.resume(), "error");
  return [code, message];
}

const verdict = ({ authorized, authorizationError }) => [authorized, authorizationError];

export default answering({
  echo: ({ ports, ca }) => story(tls.connect(ports.secure, "localhost", { ca: [Buffer.from(ca)] }).end("echo\né")),
  session: (settings) => secured(open(settings, "secure", { ALPNProtocols: ["one", "h2"], servername: "localhost" }), (socket) => [verdict(socket), socket.alpnProtocol, socket.servername, socket.getProtocol(), socket.encrypted, socket.remotePort]),
  version12: (settings) => secured(open(settings, "old", { ciphers: "ECDHE+AESGCM:!MD5" }), (socket) => [socket.getCipher(), socket.getProtocol(), socket.alpnProtocol]),
  versionLimits: async (settings) => [await secured(open(settings, "secure", { maxVersion: "TLSv1.2" }), (socket) => socket.getProtocol()), (await failure(open(settings, "old", { minVersion: "TLSv1.3" })))[0]],
  certificates: (settings) =>
    secured(open(settings, "secure"), (socket) => {
      const { issuerCertificate: root } = socket.getPeerCertificate(true);
      const { subject, subjectaltname, fingerprint256, raw, issuerCertificate } = socket.getPeerCertificate();
      return [subject, subjectaltname, fingerprint256, raw.length, issuerCertificate, root.subject, root.issuerCertificate === root, socket.getPeerX509Certificate().subject];
    }),
  nameIsSentOnlyIfGiven: (settings) => Promise.all([{}, { host: "127.0.0.1", servername: "localhost" }].map((options) => text(open(settings, "secure", options).end("about\n")))),
  async large(settings) {
    const socket = open(settings, "secure");
    socket.write("count\n");
    return [await text(socket.end(Buffer.alloc(3_000_000))), (await buffer(open(settings, "secure").end("flood\n"))).equals(Buffer.alloc(3_000_000, "abc"))];
  },
  keyingMaterial: (settings) => secured(open(settings, "secure"), async (socket) => socket.exportKeyingMaterial(16, "label").toString("hex") === (await text(socket.end("material\n")))),
  refusals: (settings) => Promise.all([["secure", { ca: undefined }], ["secure", { host: "127.0.0.1" }], ["secure", { servername: "other.test" }], ["selfSigned"], ["wholeChain", { ca: undefined }], ["rude"]].map((target) => failure(open(settings, ...target)))),
  notTls: async (settings) => (await failure(open(settings, "plain", { ALPNProtocols: ["a\nb"] })))[0],
  selfSignedAndTrustedByItsCommonName: async (settings) => {
    const ca = await secured(open(settings, "selfSigned", { rejectUnauthorized: false }), (socket) => socket.getPeerX509Certificate().toString());
    return echo(settings, "selfSigned", { ca });
  },
  nothingIsSentToAWrongName: (settings) => echo(settings, "secure", { servername: "other.test" }),
  unverified: (settings) => Promise.all([{ ca: undefined }, { servername: "other.test" }, {}].map((options) => secured(open(settings, "secure", { ...options, rejectUnauthorized: false }), verdict))),
  async unverifiedByVariable(settings) {
    process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
    const sockets = [open(settings, "selfSigned"), open(settings, "selfSigned", { rejectUnauthorized: true })];
    delete process.env.NODE_TLS_REJECT_UNAUTHORIZED;
    return Promise.all([secured(sockets[0], verdict), failure(sockets[1])]);
  },
  ownCheck: (settings) => Promise.all([echo(settings, "secure", { host: "127.0.0.1", checkServerIdentity() {} }), failure(open(settings, "secure", { checkServerIdentity: (host, { subject }) => new Error(`${host} ${subject.CN}`) }))]),
  async clientCertificate(settings) {
    const { ca, cert } = settings;
    const key = createPrivateKey(settings.key).export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "secret" });
    const secureContext = tls.createSecureContext({ ca, cert, key, passphrase: "secret" });
    return [await text(open(settings, "mutual", { secureContext }).end("about\n")), (await failure(open(settings, "mutual")))[0], thrown(() => tls.createSecureContext({ cert, key, passphrase: "wrong" }))];
  },
  async startTls({ ports, ca }) {
    const socket = net.connect(ports.plain, "localhost");
    socket.write("starttls\n");
    await once(socket, "data");
    const [secure] = await Promise.all([story(tls.connect({ socket, ca }).end("echo\nupgraded")), once(socket, "close")]);
    return secure;
  },
  overConnectingSocket: ({ ports, ca }) => text(tls.connect({ socket: net.connect(ports.secure, "localhost"), ca }).end("echo\nearly")),
  overRefusedSocket: async ({ ports }) => (await failure(tls.connect({ socket: net.connect(ports.closed, "127.0.0.1") })))[0],
  overAnyDuplex({ ports, ca }) {
    const inner = net.connect(ports.secure, "localhost");
    const socket = new Duplex({ read() {}, write: (chunk, _, done) => inner.write(chunk, done) });
    inner.on("data", (chunk) => socket.push(chunk)).on("end", () => socket.push(null));
    return text(tls.connect({ socket, ca, servername: "localhost" }).end("echo\ncarried")).finally(() => inner.destroy());
  },
  checkServerIdentity: () =>
    [
      ["a.example.com", { subjectaltname: "DNS:b.test, DNS:*.EXAMPLE.com" }],
      ["a.b.example.com", { subjectaltname: "DNS:*.example.com" }],
      ["example.com", { subjectaltname: "DNS:*.com" }],
      ["db1.example.com.", { subjectaltname: "DNS:db*.example.com" }],
      ["a.test", { subject: { CN: "a.test" } }],
      ["a.test", { subject: { CN: "b.test" } }],
      ["a.test", { subject: { CN: "a.test" }, subjectaltname: 'DNS:"b.test\\u002c DNS:a.test"' }],
      ["1.2.3.4", { subject: { CN: "1.2.3.4" } }],
      ["1.2.3.4", { subjectaltname: "DNS:a.test, IP Address:1.2.3.4" }],
      ["a.test", {}],
    ].map(([host, certificate]) => tls.checkServerIdentity(host, certificate)?.reason ?? "matches"),
  wrongOptions: () => [{ minVersion: "TLSv9" }, { ca: 5 }, { secureProtocol: "TLS_method", minVersion: "TLSv1.2" }, { cert: "client.pem" }].map((options) => thrown(() => tls.createSecureContext(options))),
  rootCertificates: () => [Array.isArray(tls.rootCertificates), tls.rootCertificates.length > 0, tls.rootCertificates.every((pem) => pem.startsWith("-----BEGIN CERTIFICATE-----\n"))],
});

// X509Certificate.
const { createPrivateKey, createPublicKey, X509Certificate } = require("node:crypto");

const { all, fetchKeys, probes } = require("./_cases.cjs");

const FIELDS = "subject issuer subjectAltName infoAccess validFrom validTo fingerprint fingerprint256 fingerprint512 keyUsage serialNumber ca issuerCertificate".split(" ");
const HOSTS = ["a.example", "A.EXAMPLE", "a.example.", "x.wild.example", "x.y.wild.example", "wild.example", ".wild.example", ".example", "partly.b.example", "part.b.example", "forged.example", "common.example", "plain.example", "a\0b"];
const HOST_OPTIONS = [undefined, { subject: "always" }, { subject: "never" }, { wildcards: false }, { partialWildcards: false }, { multiLabelWildcards: true }, { singleLabelSubdomains: true }];

async function prepare(upstream) {
  const keys = await fetchKeys(upstream);
  const [authority, leaf, plain] = Object.values(keys.certificates).map((text) => new X509Certificate(text));
  return { ...keys, authority, leaf, plain, every: [authority, leaf, plain] };
}

module.exports = probes([
  ({ every }) => every.map((certificate) => FIELDS.map((field) => certificate[field])),
  ({ every }) => every.map((certificate) => certificate.toLegacyObject()),
  ({ every }) => every.map((certificate) => [String(certificate), JSON.stringify(certificate).length, certificate.publicKey.export({ format: "jwk" })]),
  ({ leaf, certificates }) => all([leaf.raw, new DataView(Uint8Array.from(leaf.raw).buffer), `text\n${certificates.leaf}${certificates.plain}`, "text", leaf.raw.subarray(0, 99), 5], (given) => new X509Certificate(given).serialNumber),
  ({ leaf }) => [new (class Derived extends X509Certificate {})(leaf.raw)].map((derived) => [derived.constructor.name, derived.subject, derived instanceof X509Certificate, {} instanceof X509Certificate]),
  ({ every }) => every.map((one) => every.map((other) => [one.checkIssued(other), one.verify(other.publicKey)])),
  ({ leaf, p256, otherP256, rsa }) => all([p256, otherP256, rsa], (pair) => leaf.checkPrivateKey(createPrivateKey(pair.privateKey))),
  ({ leaf, p256 }) => all([() => leaf.verify(p256.publicKey), () => leaf.verify(createPrivateKey(p256.privateKey)), () => leaf.checkPrivateKey(createPublicKey(p256.publicKey)), () => leaf.checkIssued({}), () => leaf.checkHost(5), () => leaf.checkHost("a", { subject: "x" }), () => leaf.checkHost("a", { wildcards: 1 })], (work) => work()),
  ({ leaf, plain }) => all(HOSTS, (host) => [...HOST_OPTIONS.map((options) => leaf.checkHost(host, options)), plain.checkHost(host), plain.checkHost(host, { subject: "never" })]),
  ({ leaf, plain }) => all(["Ann@a.example", "Ann@A.EXAMPLE", "ann@a.example", "bo@plain.example"], (address) => [leaf.checkEmail(address), plain.checkEmail(address), plain.checkEmail(address, { subject: "never" })]),
  ({ leaf }) => all(["127.0.0.1", "127.0.0.2", "2001:db8::1", "2001:0DB8:0:0::0.0.0.1", "::1", "a.example"], (address) => leaf.checkIP(address)),
], prepare);

// Keys and certificates that Node and OpenSSL make once, so that both sides of a comparison use the same ones.

import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const KINDS = {
  rsa: ["rsa", { modulusLength: 2048 }],
  smallRsa: ["rsa", { modulusLength: 1024, publicExponent: 3 }],
  p256: ["ec", { namedCurve: "P-256" }],
  otherP256: ["ec", { namedCurve: "P-256" }],
  p384: ["ec", { namedCurve: "P-384" }],
  p521: ["ec", { namedCurve: "P-521" }],
  k256: ["ec", { namedCurve: "secp256k1" }],
  ed25519: ["ed25519"],
  x25519: ["x25519"],
  otherX25519: ["x25519"],
  // Scission lacks these.
  dsa: ["dsa", { modulusLength: 1024 }],
  ed448: ["ed448"],
  pss: ["rsa-pss", { modulusLength: 1024 }],
  brainpool: ["ec", { namedCurve: "brainpoolP256r1" }],
};
const SETTINGS = `[req]
distinguished_name = none
[none]
[authority]
basicConstraints = critical, CA:true
keyUsage = keyCertSign
[leaf]
extendedKeyUsage = serverAuth, clientAuth
authorityInfoAccess = OCSP;URI:http://ocsp.example/, caIssuers;URI:http://ca.example/a.cer, OCSP;URI:http://b.example/
subjectAltName = @names
[names]
DNS.1 = a.example
DNS.2 = *.wild.example
DNS.3 = part*.b.example
DNS.4 = c.example, DNS:forged.example
IP.1 = 127.0.0.1
IP.2 = 2001:db8::1
email = Ann@a.example
URI = https://a.example/x
RID = 1.2.3.4
dirName = directory
[directory]
O = Example
CN = Ann
`;

function makeCertificates(pairs) {
  const directory = mkdtempSync(join(tmpdir(), "certificates-"));
  writeFileSync(join(directory, "settings"), SETTINGS);
  const make = (name, key, subject, options) => {
    writeFileSync(join(directory, `${name}.key`), pairs[key].privateKey);
    const command = `req -x509 -config settings -utf8 -multivalue-rdn -key ${name}.key -out ${name}.pem ${options}`;
    execFileSync("openssl", [...command.split(" "), "-subj", subject], { cwd: directory, stdio: "pipe" });
    return readFileSync(join(directory, `${name}.pem`), "utf8");
  };
  const certificates = {
    authority: make("authority", "rsa", "/C=NZ/O=Example, Inc./OU=one/OU=two/CN=Authority é", "-extensions authority -days 20000"),
    leaf: make("leaf", "p256", "/O=#a+UID=b;c/CN=common.example", "-extensions leaf -CA authority.pem -CAkey authority.key -set_serial 0x80ff"),
    plain: make("plain", "ed25519", "/CN=plain.example/emailAddress=bo@plain.example", "-set_serial 5"),
  };
  rmSync(directory, { recursive: true });
  return certificates;
}

export function makeKeys() {
  const encodings = { publicKeyEncoding: { type: "spki", format: "pem" }, privateKeyEncoding: { type: "pkcs8", format: "pem" } };
  const pairs = Object.fromEntries(Object.entries(KINDS).map(([name, [type, options]]) => [name, generateKeyPairSync(type, { ...options, ...encodings })]));
  return { ...pairs, certificates: makeCertificates(pairs) };
}

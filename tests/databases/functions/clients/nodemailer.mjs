import nodemailer from "nodemailer";

export default async function ({ host, ports, user, password, ca }) {
  const transport = nodemailer.createTransport({ host, port: ports.smtp, requireTLS: true, auth: { user, pass: password }, tls: { ca } });
  const mail = { from: "a@example.test", to: "b@example.test", subject: "Café", text: "hello", attachments: [{ filename: "a.bin", content: Buffer.alloc(100_000, 1) }] };
  const { accepted, envelope, response } = await transport.sendMail(mail);
  return [accepted, envelope, response];
}

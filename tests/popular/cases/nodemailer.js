import nodemailer from "nodemailer";

import { answer, ports, scratch } from "./_shared.js";

export default answer(async () => {
  const transport = nodemailer.createTransport({ host: "127.0.0.1", port: ports.smtp, auth: { user: "user", pass: "secret" } });
  const message = { from: "Zoé <a@example.com>", to: "b@example.com", subject: "Héllo", text: "é", html: "<b>é</b>", attachments: [{ path: `${scratch({ "a.csv": "1,2" })}/a.csv` }] };
  const { accepted, response } = await transport.sendMail({ ...message, messageId: "<1@example.com>", date: new Date(0), baseBoundary: "boundary" });
  return [accepted, response];
});

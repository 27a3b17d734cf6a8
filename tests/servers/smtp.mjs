// Usage: node smtp.mjs PORT USER PASSWORD, in a directory of certificates.
// Takes mail only after a login, and a login only after STARTTLS. Prints each message as a line of JSON.

import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

import { SMTPServer } from "smtp-server";

const [port, user, password] = process.argv.slice(2);
const server = new SMTPServer({
  name: "localhost",
  cert: readFileSync("server.pem"),
  key: readFileSync("server.key"),
  disableReverseLookup: true,
  onAuth(login, _, done) {
    done(login.username === user && login.password === password ? null : new Error("Wrong user or password"), { user });
  },
  async onData(stream, { envelope }, done) {
    const message = await text(stream);
    console.log(JSON.stringify({ from: envelope.mailFrom.address, to: envelope.rcptTo.map(({ address }) => address), message }));
    done();
  },
});
// A client that refuses the certificate is reported as an error.
server.on("error", ({ message }) => console.error(message));
server.listen(Number(port), "127.0.0.1", () => console.log("The server is ready."));

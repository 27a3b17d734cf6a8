// Usage: node mongodb-user.mjs PORT USER PASSWORD, in a directory of certificates.
// Waits for MongoDB and creates its first user, which a client on loopback may do without a login.

import { MongoClient } from "mongodb";

const [port, user, password] = process.argv.slice(2);
const client = new MongoClient(`mongodb://localhost:${port}`, { tls: true, tlsCAFile: "ca.pem", serverSelectionTimeoutMS: 120_000 });
await client.db("admin").command({ createUser: user, pwd: password, roles: ["root"] });
await client.close();
console.log("The server is ready.");

import { Decimal128, Long, MongoClient } from "mongodb";

export default async function ({ host, ports, user, password, ca, unique }) {
  const client = new MongoClient(`mongodb://${user}:${password}@${host}:${ports.mongodb}`, { tls: true, ca });
  // The driver would try again for 30 seconds.
  const failed = new Promise((_, reject) => client.on("serverHeartbeatFailed", ({ failure }) => reject(failure)));
  try {
    await Promise.race([client.connect(), failed]);
    const notes = client.db("test").collection(unique);
    await notes.insertMany([1, 2, 3].map((n) => ({ n, name: "é", at: new Date(1e12), big: Long.fromString("9007199254740993"), price: Decimal128.fromString("1.50") })));
    await notes.updateOne({ n: 1 }, { $inc: { n: 10 } });
    const found = await notes.find({}, { projection: { _id: 0 }, sort: { n: 1 }, batchSize: 2 }).toArray();
    return [found, await notes.aggregate([{ $group: { _id: null, sum: { $sum: "$n" } } }]).toArray(), await notes.drop()];
  } finally {
    await client.close();
  }
}

import { MongoClient, ObjectId } from "mongodb";

import { answer, ports } from "./_shared.js";

export default answer(async () => {
  const client = await new MongoClient(`mongodb://127.0.0.1:${ports.mongodb}`).connect();
  const documents = client.db("test").collection("documents");
  const inserted = await documents.insertMany([{ _id: new ObjectId("0123456789abcdef01234567"), a: "é", at: new Date(5) }, { _id: 2, a: "b" }]);
  const found = await documents.find({ a: "é" }).toArray();
  await client.close();
  return [inserted, found];
});

import mongoose from "mongoose";

import { answer, ports, thrown } from "./_shared.js";

const Cat = mongoose.model("Cat", new mongoose.Schema({ _id: Number, name: { type: String, required: true, trim: true }, born: Date }));

export default answer(async () => {
  await mongoose.connect(`mongodb://127.0.0.1:${ports.mongodb}/test`);
  await new Cat({ _id: 1, name: " Zildjian ", born: "2020-01-02" }).save();
  const results = [await Cat.findOne({ name: "Zildjian" }), await thrown(() => Cat.create({ _id: 2 }))];
  await mongoose.disconnect();
  return results;
});

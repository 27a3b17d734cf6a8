import { createReadStream } from "node:fs";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

import FormData from "form-data";

import { answer, mock, scratch } from "./_shared.js";

export default answer(async () => {
  const form = new FormData();
  form.setBoundary("boundary");
  form.append("field", "é");
  form.append("file", createReadStream(`${scratch({ "a.csv": "1,2" })}/a.csv`));
  return json(await promisify(form.submit).call(form, `${mock}/echo`));
});

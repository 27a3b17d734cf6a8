import { Readable } from "node:stream";
import { text } from "node:stream/consumers";

import iconv from "iconv-lite";

import { answer } from "./_shared.js";

export default answer(async () => [
  iconv.encode("Привет", "win1251").toString("hex"),
  iconv.decode(iconv.encode("日本語", "shift_jis"), "shift_jis"),
  await text(Readable.from([Buffer.of(0xd6), Buffer.of(0xd0)]).pipe(iconv.decodeStream("gbk"))),
]);

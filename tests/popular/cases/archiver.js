import { buffer } from "node:stream/consumers";
import { inflateRawSync } from "node:zlib";

import { ZipArchive } from "archiver";

import { answer, scratch } from "./_shared.js";

export default answer(async () => {
  const archive = new ZipArchive({ zlib: { level: 9 } });
  const names = [];
  archive.on("entry", ({ name }) => names.push(name)).append("é".repeat(100), { name: "a.txt" }).directory(scratch({ "b.txt": "b" }), "files");
  const [zip] = await Promise.all([buffer(archive), archive.finalize()]);
  // The first entry follows a header of 30 bytes and its name, and the last record counts the entries.
  return [names, String(inflateRawSync(zip.subarray(35))), zip.readUInt16LE(zip.length - 12)];
});

import { argon2id, blake3, createSHA256, createSHA3, md5, pbkdf2, xxhash64 } from "hash-wasm";

import cases from "./_cases.cjs";

export default cases({
  whole: () => Promise.all([md5("é"), blake3(new Uint8Array(100_000)), xxhash64("é", 1, 2)]),
  async resumed() {
    const [one, other] = [await createSHA3(256), await createSHA3(256)];
    return other.load(one.init().update("a").save()).update("b").digest();
  },
  pbkdf2: () => pbkdf2({ password: "secret", salt: "salt", iterations: 10, hashLength: 32, hashFunction: createSHA256() }),
  argon2: () => argon2id({ password: "secret", salt: "saltsalt", parallelism: 1, iterations: 2, memorySize: 512, hashLength: 32, outputType: "encoded" }),
});

// What the Rust side offers the library (src/native.rs). A string given as bytes is its UTF-8.

type Bytes = Uint8Array | string;

interface Groups {
  codec: {
    encode(text: string, encoding: string): Uint8Array<ArrayBuffer>;
    decode(bytes: Uint8Array, encoding: string): string;
    /** The encoding's name and its decoder. In fatal mode, the decoder returns nothing for malformed bytes. */
    decoder(label: string, isFatal: boolean, keepsBom: boolean): [string, (bytes: Uint8Array, isLast: boolean) => string | undefined] | undefined;
  };
  /** The value that follows work through promises, timers and I/O. */
  context: {
    current(): Map<object, unknown> | undefined;
    /** As `swap`. A context that is entered during loading is also where every request starts. */
    enter(next: Map<object, unknown>): void;
    /** Returns the context that it replaces. */
    swap(next: Map<object, unknown> | undefined): Map<object, unknown> | undefined;
  };
  crypto: {
    hashes(): string[];
    hasher(name: string, hmacKey: Uint8Array | undefined): native.Hasher;
    pbkdf2(hash: string, secret: Bytes, salt: Bytes, rounds: number, length: number): Uint8Array<ArrayBuffer>;
    hkdf(hash: string, secret: Bytes, salt: Bytes, info: Bytes, length: number): Uint8Array<ArrayBuffer>;
    scrypt(secret: Bytes, salt: Bytes, cost: number, r: number, p: number, length: number): Uint8Array<ArrayBuffer>;
    random(length: number): Uint8Array<ArrayBuffer>;
    /** Compares in constant time. */
    equal(one: Bytes, other: Bytes): boolean;
    aes(mode: string, encrypt: boolean, key: Bytes, iv: Bytes, data: Bytes, associated: Bytes): Uint8Array<ArrayBuffer> | undefined;
  };
  files: {
    open(path: string, flags: number): number;
    close(fd: number): void;
    read(fd: number, length: number, position: number | undefined): Uint8Array<ArrayBuffer>;
    write(fd: number, bytes: Bytes, position: number | undefined): void;
    sync(fd: number): void;
    truncate(fd: number, length: number): void;
    setTimes(fd: number, accessed: number, modified: number): void;
    stat(path: string, follow: boolean): number[];
    statOpen(fd: number): number[];
    list(path: string): [string, number][];
    readLink(path: string): string;
    change(call: string, path: string, other: string): void;
  };
  outgoing: {
    /** The handles of the response, and of the request's body if it has one. */
    send(method: string, origin: string, path: string, headers: string[], hasBody: boolean): number[];
    /** The status, the headers' lines and the body's handle, once they have come. */
    receive(handle: number): [number, string, number] | undefined;
    write(handle: number, bytes: Bytes): number | undefined;
    finish(handle: number): boolean;
    closer(handle: number): () => void;
  };
  types: Record<"isPromise" | "isProxy", (value: unknown) => boolean>;
  zlib: {
    /** Compresses if a level is given, and otherwise decompresses. */
    coder(format: string, level: number | undefined): native.Coder;
    crc32(bytes: Bytes, start: number): number;
  };
  io: {
    /** Empty when nothing has arrived yet; null at the end. */
    read(handle: number): Uint8Array<ArrayBuffer> | null;
    readToEnd(handle: number): Uint8Array<ArrayBuffer>;
    wait(handle: number, callback: () => void): void;
    /** Adds `change` to a counter. While that is above zero, the instance keeps running after its response. */
    linger(exchange: number, change: number): void;
  };
  process: {
    variables(): [string, string][];
    memory(): number;
    nextTick(callback: () => void): void;
    setTimeZone(value: string | undefined): void;
    exit(code: number): never;
  };
  timers: {
    start(callback: () => void, milliseconds: number): number;
    cancel(id: number): void;
    hold(id: number, held: boolean): void;
  };
  url: {
    parse(input: string, base: string | undefined): string[] | undefined;
    set(href: string, part: string, value: string): string[] | undefined;
    decodeForm(form: string): [string, string][];
    encodeFormPart(text: string): string;
  };
}

type Wrapper = (exports: any, require: any, module: any, filename?: string, dirname?: string) => void;

declare namespace native {
  /** Adds the bytes, and then does what the verb says. */
  interface Hasher {
    (verb: "add", bytes: Bytes): void;
    (verb: "sum", bytes: Bytes): Uint8Array<ArrayBuffer>;
    (verb: "copy", bytes: Bytes): Hasher;
  }
  /** One step of bounded output. `flush` is zlib's number. */
  type Coder = (input: Bytes, flush: number) => [output: Uint8Array<ArrayBuffer>, read: number, hasEnded: boolean, isFull: boolean];
}

declare const native: {
  group<Name extends keyof Groups>(name: Name): Groups[Name];
  library(id: string): Wrapper;
  resolve(importer: string, specifier: string): string;
  wrapper(id: string): Wrapper;
  sourcePlace(id: string, line: number, column: number): [number, number];
  print(descriptor: 1 | 2, bytes: Bytes): void;
  /** `headers` alternates names and values. With a body, this sends the complete response. */
  respond(exchange: number, status: number, headers: string[], body?: Bytes): void;
  /** A whole response of HTML or JSON, with no other header. */
  respondPlainly(exchange: number, status: number, isJson: boolean, body: string): void;
  random(): number;
  /** Returns false if the caller has disconnected. */
  write(exchange: number, chunk: Bytes): boolean;
  finish(exchange: number): void;
  fail(exchange: number, cause: string): void;
  body(exchange: number): number;
  /** Added by boot.js: the `require` of the module with this id. */
  requireFor(id: string): NodeJS.Require;
};

export = native;

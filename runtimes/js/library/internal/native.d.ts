// What the Rust side offers the library (src/native.rs). A string given as bytes is its UTF-8.

type Bytes = Uint8Array | string;

interface Groups {
  /** These work in place. Positions past an array's end count as its end. */
  bytes: {
    /** Searches forwards or backwards from `start`, for a match at a multiple of `step`. Returns -1 if there is none. */
    indexOf(haystack: Uint8Array, needle: Bytes, start: number, isForward: boolean, step: number): number;
    compare(one: Uint8Array, other: Uint8Array): -1 | 0 | 1;
    /** Repeats the pattern, which must not be empty. */
    fill(bytes: Uint8Array, pattern: Bytes, start: number, end: number): void;
    /** Reverses each group of `size` bytes. */
    swap(bytes: Uint8Array, size: number): void;
    /** XORs the bytes with a repeating key. */
    mask(bytes: Uint8Array, key: Uint8Array): void;
    isUtf8(bytes: Uint8Array): boolean;
    isAscii(bytes: Uint8Array): boolean;
  };
  codec: {
    encode(text: string, encoding: string): Uint8Array<ArrayBuffer>;
    decode(bytes: Uint8Array, encoding: string): string;
    utf8Length(text: string): number;
    readUtf8(bytes: Uint8Array, start: number, end: number): string;
    /** Writes whole characters only, and returns their length in bytes. */
    writeUtf8(bytes: Uint8Array, text: string, start: number, end: number): number;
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
    /** The stores, and the request that the running code belongs to. */
    capture(): native.Captured;
    /** Enters what was captured, and returns what to give to `restore`. Only a concurrent instance changes its request. */
    resume(captured: native.Captured): native.Captured;
    restore(earlier: native.Captured): void;
    /** The head of the request that the running code serves. */
    head(): string | undefined;
  };
  crypto: {
    hashes(): string[];
    /** The name that `hashes` lists, for any other name of the hash. */
    hashName(name: string): string;
    hasher(name: string, hmacKey: Uint8Array | undefined): native.Hasher;
    pbkdf2(hash: string, secret: Bytes, salt: Bytes, rounds: number, length: number): Uint8Array<ArrayBuffer>;
    hkdf(hash: string, secret: Bytes, salt: Bytes, info: Bytes, length: number): Uint8Array<ArrayBuffer>;
    scrypt(secret: Bytes, salt: Bytes, cost: number, r: number, p: number, length: number): Uint8Array<ArrayBuffer>;
    random(length: number): Uint8Array<ArrayBuffer>;
    /** Compares in constant time. */
    equal(one: Bytes, other: Bytes): boolean;
  };
  /** This group and the next two are the host's crypto.wit. src/crypto/failure.rs gives the codes of their errors. */
  ciphers: {
    start(algorithm: string, isEncrypting: boolean, key: Bytes, iv: Bytes): native.Cipher;
    wrapKey(isWrapping: boolean, key: Bytes, iv: Bytes | undefined, input: Bytes): Uint8Array<ArrayBuffer>;
  };
  keys: {
    /** Reads PEM if there is no container. */
    importKey(data: Bytes, container: native.Container | undefined, passphrase: Bytes | undefined): native.Key;
    exportKey(key: native.Key, container: native.Container, asPem: boolean, protection: [cipher: string, passphrase: Bytes] | undefined): Uint8Array<ArrayBuffer>;
    fromParts(algorithm: string, fields: [string, Bytes][]): native.Key;
    toParts(key: native.Key): [algorithm: string, fields: [string, Uint8Array<ArrayBuffer>][]];
    publicKey(key: native.Key): native.Key;
    generate(algorithm: string, bits: number, exponent: number): native.Key;
    sign(key: native.Key, scheme: native.Scheme, hash: string, input: Bytes): Uint8Array<ArrayBuffer>;
    verify(key: native.Key, scheme: native.Scheme, hash: string, input: Bytes, signature: Bytes): boolean;
    rsa(key: native.Key, operation: native.RsaOperation, padding: native.Padding, input: Bytes): Uint8Array<ArrayBuffer>;
    agree(own: native.Key, peer: native.Key): Uint8Array<ArrayBuffer>;
  };
  certificates: {
    /** Reads DER, or the first certificate in PEM. */
    parse(data: Bytes): native.Certificate;
    isSignedBy(der: Bytes, key: native.Key): boolean;
    mayBeIssuedBy(der: Bytes, issuer: Bytes): boolean;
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
  /** The host's intl.wit, and its zones. A locale is a BCP 47 tag. These throw a RangeError for text over the host's limit. */
  intl: {
    /** Returns nothing if the tag is malformed. */
    transformLocale(tag: string, how: "canonicalize" | "maximize" | "minimize"): string | undefined;
    /** Returns a comparison. The locale's `co`, `kn` and `kf` keywords apply. Strength is 1 to 3. */
    collator(locale: string, strength: number, hasCaseLevel: boolean, ignoresPunctuation: boolean | undefined): (one: string, other: string) => number;
    /** Each segment's end in UTF-16 units, doubled, plus one if it is a word. */
    segment(locale: string, text: string, granularity: "grapheme" | "word" | "sentence"): number[];
    changeCase(locale: string, text: string, isUpper: boolean): string;
    /** `days` counts from 1970. The era is CLDR's code. In a calendar of cycles it is empty, and `year` is the year of the cycle. */
    calendarDate(calendar: string, days: number): [era: string, year: number, relatedYear: number, monthCode: string, month: number, day: number] | undefined;
    zoneNames(): string[];
    /** The value of `TZ` that `Date` follows, or an empty string. */
    localZone(): string;
    zoneOffset(zone: string, unixSeconds: number): [seconds: number, isDaylightSaving: boolean] | undefined;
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
  httpClient: {
    /** Applies a config from `tls`, and a name to verify, to the requests that are sent from now on. */
    useTls(config: number | undefined, name: string | undefined): void;
    tlsFailure(host: string): native.TlsFailure | undefined;
    /** Whether a socket reaches what a request for this URL would. */
    isDirect(url: string): boolean;
  };
  /** Errors have only Node's code. The handle of a lookup or an attempt can be waited for with `io.wait`. */
  tcp: {
    beforeDialling(callback: () => void): void;
    lookUp(name: string): number;
    addresses(lookup: number): string[] | undefined;
    connect(address: string, port: number): number;
    /** Once the attempt has succeeded, returns the local address and port. The attempt's handle is then the connection's. */
    finishConnecting(attempt: number, listener: (event: native.TcpEvent) => void): [string, number] | undefined;
    cancel(attempt: number): void;
    /** Takes all the bytes. After false, wait for room before writing more. */
    write(connection: number, bytes: Bytes): boolean;
    /** After false, wait for room and call it again. */
    end(connection: number): boolean;
    close(connection: number): void;
    setReading(connection: number, isReading: boolean): void;
    hold(connection: number, isHeld: boolean): void;
    keepAlive(connection: number, isEnabled: boolean, idleSeconds: number): void;
  };
  /** These throw a `TlsFailure`. `pending`, `send` and `end` return ciphertext to send. */
  tls: {
    config(settings: native.TlsSettings): number;
    start(config: number, name: string, sendsName: boolean, protocols: Bytes[]): number;
    pending(client: number): Uint8Array<ArrayBuffer>;
    receive(client: number, ciphertext: Uint8Array): [plaintext: Uint8Array<ArrayBuffer> | undefined, ciphertext: Uint8Array<ArrayBuffer> | undefined, isHandshaking: boolean, isClosed: boolean];
    send(client: number, plaintext: Bytes): Uint8Array<ArrayBuffer>;
    end(client: number): Uint8Array<ArrayBuffer>;
    session(client: number): native.TlsSession | undefined;
    keyingMaterial(client: number, length: number, label: Bytes, context: Bytes | undefined): Uint8Array<ArrayBuffer>;
    systemRoots(): Uint8Array<ArrayBuffer>[];
    closer(handle: number): () => void;
  };
  types: {
    isPromise(value: unknown): boolean;
    isProxy(value: unknown): boolean;
    /** The engine's name for an object's class, such as `Map Iterator`, which no property can change. */
    className(value: unknown): string | undefined;
    /** 0 is pending, 1 fulfilled and 2 rejected. */
    promiseDetails(promise: Promise<unknown>): [state: number, value: unknown];
    /** Returns nothing for a revoked proxy. */
    proxyDetails(proxy: object): [target: object, handler: object] | undefined;
  };
  vm: {
    /** Evaluates in the function's own realm. */
    evaluator(): native.Evaluate;
    /** Makes a realm that has only the language's own globals, and evaluates in it. */
    createRealm(): native.Evaluate;
    /** Stops `work` after so many milliseconds, and then throws ERR_SCRIPT_EXECUTION_TIMEOUT. */
    withTimeout<T>(milliseconds: number, work: () => T): T;
  };
  zlib: {
    /** `windowBits` is zlib's own: negative for a raw stream, and 16 more for gzip. */
    deflater(windowBits: number, level: number, memLevel: number, strategy: number, dictionary: Uint8Array): native.Compression;
    inflater(windowBits: number, dictionary: Uint8Array): native.Compression;
    /** Returns nothing if a parameter is invalid. */
    brotliEncoder(parameters: [key: number, value: number][]): native.Compression | undefined;
    brotliDecoder(): native.Compression;
    crc32(bytes: Bytes, start: number): number;
  };
  io: {
    /** Empty when nothing has arrived yet; null at the end. */
    read(handle: number): Uint8Array<ArrayBuffer> | null;
    wait(handle: number, callback: () => void): void;
    /** Adds `change` to a counter. While that is above zero, the instance keeps running after its response. */
    linger(exchange: number, change: number): void;
    /** After the response, keeps the instance running for a while if the request has left work pending. */
    finishWork(exchange: number): void;
    /**
     * Calls back once if the caller leaves, the connection breaks or the host ends the exchange, before the response has ended.
     * This does not keep the event loop running.
     */
    watchCaller(exchange: number, callback: () => void): void;
    /** As `read`, for a request's body or, after `upgrade`, for what the peer sends. Throws if that was cut short. */
    receive(exchange: number): Uint8Array<ArrayBuffer> | null;
    /** The rest of a request's body. A concurrent instance has it only if the form does not stream bodies. */
    readToEnd(exchange: number): Uint8Array<ArrayBuffer>;
    /** After an empty `receive`, calls back once, when there is more or the input has ended or broken. */
    onReadable(exchange: number, callback: () => void): void;
    /** Whether the writer should wait for `onWritable`. It never is while the instance takes one request at a time. */
    isFull(exchange: number): boolean;
    /** Calls back once, when all that was written has gone to the host and there is room for more, or nothing more can be sent. */
    onWritable(exchange: number, callback: () => void): void;
    /** How many written bytes have yet to go to the host. */
    unsent(exchange: number): number;
    /** Answers a WebSocket's handshake with 101. `receive`, `write`, `finish` and `fail` then apply to the connection. */
    upgrade(exchange: number, headers: string[]): void;
    /** Calls back in a concurrent instance's next iteration, as that exchange's work even if it is over. */
    later(exchange: number, callback: () => void): void;
    /** Whether the instance serves many exchanges at once. */
    isConcurrent(): boolean;
  };
  passwords: {
    argon2(password: Bytes, salt: Bytes, secret: Bytes, data: Bytes, numbers: [type: number, version: number, memory: number, passes: number, lanes: number, length: number]): Uint8Array<ArrayBuffer>;
    /** The key has 1 to 72 bytes, including any final NUL. */
    bcrypt(cost: number, salt: Uint8Array, key: Uint8Array): Uint8Array<ArrayBuffer>;
  };
  process: {
    variables(): [string, string][];
    /** The function's `--fntimeout`. */
    timeoutSeconds(): number | undefined;
    memory(): number;
    nextTick(callback: () => void): void;
    setTimeZone(value: string | undefined): void;
    exit(code: number): never;
  };
  state: {
    /** Returns null if the key is missing, and undefined if the HTTP API has to be asked. `expires` is in milliseconds. */
    getAtOnce(key: string, asText: boolean): [value: string | Uint8Array<ArrayBuffer>, version: number, expires: number | undefined, metadata: string | undefined] | null | undefined;
  };
  timers: {
    start(callback: () => void, milliseconds: number): number;
    cancel(id: number): void;
    hold(id: number, held: boolean): void;
    /** The milliseconds spent waiting or frozen since this was first called. */
    idleTime(): number;
  };
  url: {
    parse(input: string, base: string | undefined): string[] | undefined;
    set(href: string, part: string, value: string): string[] | undefined;
    decodeForm(form: string): [string, string][];
    encodeFormPart(text: string): string;
  };
  /** A store's functions, memories, tables and globals are known by id. Among values, a reference is null or a number. */
  wasm: {
    validate(bytes: Uint8Array): boolean;
    compile(bytes: Uint8Array): native.WasmModule;
    /** In the order that `instantiate` takes them. */
    imports(module: native.WasmModule): [module: string, name: string, kind: string, type: native.WasmType][];
    /** The store can instantiate only this module, and what `recompile` returns. */
    createStore(module: native.WasmModule | undefined, callbacks: Function[], makeError: (name: string, message: string) => Error): native.WasmStore;
    recompile(store: native.WasmStore, bytes: Uint8Array): native.WasmModule;
    /** Returns the ids of the exports that are named. */
    instantiate(store: native.WasmStore, module: native.WasmModule, imports: number[], names: string[]): number[];
    /** Returns nothing, the one result, or an array of several. Callbacks do the same. */
    call(store: native.WasmStore, id: number, ...values: unknown[]): any;
    addFunction(store: native.WasmStore, callback: number, inputs: string[], outputs: string[]): number;
    addMemory(store: native.WasmStore, pages: number, maximum: number | undefined): number;
    addTable(store: native.WasmStore, element: string, length: number, maximum: number | undefined): number;
    addGlobal(store: native.WasmStore, type: string, isMutable: boolean, value: unknown): number;
    typeOf(store: native.WasmStore, id: number): native.WasmType;
    /** For tables and globals. */
    get(store: native.WasmStore, id: number, index: number): any;
    set(store: native.WasmStore, id: number, index: number, value: unknown): void;
    length(store: native.WasmStore, table: number): number;
    /** Returns the former size of the memory or table, or nothing if it cannot grow. */
    grow(store: native.WasmStore, id: number, delta: number, fill: unknown): number | undefined;
    buffer(store: native.WasmStore, memory: number): ArrayBuffer;
  };
}

type Wrapper = (exports: any, require: any, module: any, filename?: string, dirname?: string) => void;

declare namespace native {
  /** Data; null at the end of the data; true when there is room to write again; or an error's code. */
  type TcpEvent = Uint8Array<ArrayBuffer> | null | true | string;
  /** These three are as in runtimes/sdk/wit/tls.wit. */
  interface TlsFailure {
    kind: string;
    message: string;
    alert?: number;
  }
  interface TlsSettings {
    systemRoots: boolean;
    roots: string;
    verification: "chain-and-name" | "chain" | "none";
    certificates?: string;
    privateKey?: Uint8Array;
    minVersion: string;
    maxVersion: string;
  }
  interface TlsSession {
    version: string;
    cipherSuite: string;
    protocol?: Uint8Array<ArrayBuffer>;
    certificates: Uint8Array<ArrayBuffer>[];
    root?: Uint8Array<ArrayBuffer>;
    chainFailure?: TlsFailure;
  }
  type Captured = { readonly brand: "context" };
  type WasmModule = { readonly brand: "module" };
  type WasmStore = { readonly brand: "store" };
  /** The types of what can be put in, and of what comes out. An immutable global has no input. */
  type WasmType = [inputs: string[], outputs: string[]];
  /** Adds the bytes, and then does what the verb says. */
  interface Hasher {
    (verb: "add", bytes: Bytes): void;
    (verb: "sum", bytes: Bytes): Uint8Array<ArrayBuffer>;
    (verb: "copy", bytes: Bytes): Hasher;
  }
  /** Holds one of the host's handles until it is finished, closed or dropped. */
  interface Cipher {
    (verb: "pad" | "doNotPad" | "close", bytes: undefined): void;
    (verb: "authenticate", bytes: Bytes): void;
    (verb: "update", bytes: Bytes): Uint8Array<ArrayBuffer>;
    /** The tag that comes back is empty, except after an encryption with authentication. */
    (verb: "finish", tag: Bytes | undefined): [output: Uint8Array<ArrayBuffer>, tag: Uint8Array<ArrayBuffer>];
  }
  /** PKCS#8 if it is private, and otherwise a SubjectPublicKeyInfo. */
  type Key = { isPrivate: boolean; der: Uint8Array<ArrayBuffer> };
  type Container = "pkcs8" | "spki" | "pkcs1" | "sec1";
  /** With no salt length, PSS signs with the longest and verifies any. */
  type Scheme = { name: "rsa-pkcs1" | "rsa-pss" | "ecdsa-der" | "ecdsa-fixed" | "ed25519"; saltLength?: number };
  type Padding = { name: "pkcs1" | "none" } | { name: "oaep"; hash: string; label: Bytes };
  type RsaOperation = "publicEncrypt" | "privateDecrypt" | "privateEncrypt" | "publicDecrypt";
  type DistinguishedName = [attribute: string, value: string][][];
  type GeneralName = [kind: string, value: string];
  interface Certificate {
    der: Uint8Array<ArrayBuffer>;
    serialNumber: Uint8Array<ArrayBuffer>;
    subject: DistinguishedName;
    issuer: DistinguishedName;
    /** In seconds. */
    notBefore: number;
    notAfter: number;
    publicKey: Uint8Array<ArrayBuffer>;
    isAuthority: boolean;
    alternativeNames: GeneralName[];
    extendedKeyUsage: string[];
    authorityAccess: [method: string, location: GeneralName][];
  }
  /** Runs a script in the global scope, or only checks its syntax. */
  type Evaluate = (code: string, filename: string, isOnlyChecked: boolean) => any;
  interface Compression {
    /**
     * Writes into `output`. `flush` and `code` are zlib's numbers, with Z_NEED_DICT for a missing or wrong dictionary. For
     * Brotli, `flush` is its operation, and `code` is 0, 1 at the end, or its own negative code with that code's name.
     */
    step(flush: number, input: Uint8Array, output: Uint8Array): [read: number, written: number, code: number, message: string | undefined];
    /** Only a deflater has a level. Flush it first. */
    setLevel(level: number): void;
  }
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
  /** Takes all the bytes, and returns false if nothing more can be sent. It fails an exchange that has too much unsent. */
  write(exchange: number, chunk: Bytes): boolean;
  /** Ends the response, or closes the WebSocket's connection, once all that was written has been sent. */
  finish(exchange: number): void;
  fail(exchange: number, cause: string): void;
  /** Added by boot.js: the `require` of the module with this id. */
  requireFor(id: string, module?: any): NodeJS.Require;
  /** Added by boot.js: the modules by their paths, what runs one of the package or the library, and their prototype. */
  loader: { cache: Record<string, any>; load(id: string, parent?: object): any; prototype: any };
};

export = native;

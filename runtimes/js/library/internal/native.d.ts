// What the Rust side offers the library (src/native.rs). A string given as bytes is its UTF-8.

type Bytes = Uint8Array | string;

interface Groups {
  codec: {
    encode(text: string, encoding: string): Uint8Array<ArrayBuffer>;
    decode(bytes: Uint8Array, encoding: string): string;
  };
  io: {
    /** Empty when nothing has arrived yet; null at the end. */
    read(handle: number): Uint8Array<ArrayBuffer> | null;
    readToEnd(handle: number): Uint8Array<ArrayBuffer>;
    wait(handle: number, callback: () => void): void;
  };
  process: {
    variables(): [string, string][];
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

declare const native: {
  group<Name extends keyof Groups>(name: Name): Groups[Name];
  library(id: string): Wrapper;
  resolve(importer: string, specifier: string): string;
  wrapper(id: string): Wrapper;
  sourcePlace(id: string, line: number, column: number): [number, number];
  print(descriptor: 1 | 2, bytes: Bytes): void;
  /** Headers are names and values by turns. With a body, this is the whole response. */
  respond(exchange: number, status: number, headers: string[], body?: Bytes): void;
  /** False once the caller has gone. */
  write(exchange: number, chunk: Bytes): boolean;
  finish(exchange: number): void;
  fail(exchange: number, cause: string): void;
  body(exchange: number): number;
  /** Added by boot.js: the `require` of the module with this id. */
  requireFor(id: string): NodeJS.Require;
};

export = native;

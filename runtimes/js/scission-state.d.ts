// Types for `scission:state` and `env.STATE`. Copy this file into your project, where tsconfig.json or jsconfig.json includes it.

declare module "scission:state" {
  namespace state {
    type ErrorCode =
      | "bad_request"
      | "forbidden"
      | "not_found"
      | "not_a_number"
      | "version_conflict"
      | "quota_value_bytes"
      | "quota_keys"
      | "quota_namespace_bytes"
      /** A write that fails with this may still have happened. */
      | "capability_unavailable";

    interface StateError extends Error {
      code: ErrorCode;
    }

    /** A value's type, alone or as an option. `cacheTtl` changes nothing, since no read is ever stale. */
    type As<Type> = Type | { type: Type; cacheTtl?: number };
    type AsText = "text" | { type?: "text"; cacheTtl?: number };

    interface Entry<Value, Metadata> {
      value: Value;
      metadata: Metadata | null;
      /** For `ifVersion`. A key that is missing has version 0. */
      version: number;
      /** In seconds since 1970. */
      expiration?: number;
      cacheStatus: null;
    }

    interface Expiry {
      /** Seconds from now. `Infinity` means never, whatever the function's `--state-ttl`. */
      expirationTtl?: number;
      /** Seconds since 1970. */
      expiration?: number;
    }

    interface Condition {
      /** The write fails with `version_conflict` unless the key has this version. With 0, the key must be missing. */
      ifVersion?: number;
    }

    interface PutOptions extends Expiry, Condition {
      /** At most 1,024 bytes as JSON. */
      metadata?: unknown;
    }

    interface ListOptions {
      prefix?: string | null;
      cursor?: string | null;
      /** A page has at most 1,000 keys, which is the default. */
      limit?: number;
    }

    type Page<Metadata> = { keys: { name: string; expiration?: number; metadata?: Metadata }[]; cacheStatus: null } & (
      | { list_complete: true; cursor?: undefined }
      | { list_complete: false; cursor: string }
    );

    /** The type of `env.STATE`. */
    interface State {
      get(key: string, type?: AsText): Promise<string | null>;
      get<Value = unknown>(key: string, type: As<"json">): Promise<Value | null>;
      get(key: string, type: As<"arrayBuffer">): Promise<ArrayBuffer | null>;
      get(key: string, type: As<"stream">): Promise<ReadableStream<Uint8Array> | null>;
      get(keys: string[], type?: AsText): Promise<Map<string, string | null>>;
      get<Value = unknown>(keys: string[], type: As<"json">): Promise<Map<string, Value | null>>;

      getWithMetadata<Metadata = unknown>(key: string, type?: AsText): Promise<Entry<string | null, Metadata>>;
      getWithMetadata<Value = unknown, Metadata = unknown>(key: string, type: As<"json">): Promise<Entry<Value | null, Metadata>>;
      getWithMetadata<Metadata = unknown>(key: string, type: As<"arrayBuffer">): Promise<Entry<ArrayBuffer | null, Metadata>>;
      getWithMetadata<Metadata = unknown>(key: string, type: As<"stream">): Promise<Entry<ReadableStream<Uint8Array> | null, Metadata>>;
      getWithMetadata<Metadata = unknown>(keys: string[], type?: AsText): Promise<Map<string, Entry<string, Metadata> | null>>;
      getWithMetadata<Value = unknown, Metadata = unknown>(keys: string[], type: As<"json">): Promise<Map<string, Entry<Value, Metadata> | null>>;

      /** Replaces the key's value, its metadata and its expiry. */
      put(key: string, value: string | ArrayBuffer | ArrayBufferView | ReadableStream | AsyncIterable<string | Uint8Array>, options?: PutOptions): Promise<void>;

      delete(key: string, options?: Condition): Promise<void>;

      list<Metadata = unknown>(options?: ListOptions): Promise<Page<Metadata>>;

      /** Adds to a whole number atomically, and returns the sum. A missing key counts as 0, and only then does the expiry apply. */
      increment(key: string, by?: number, options?: Expiry): Promise<number>;
      increment(key: string, by: bigint, options?: Expiry): Promise<bigint>;

      StateError: new (message: string, code: ErrorCode) => StateError;
    }
  }

  const state: state.State;
  export = state;
}

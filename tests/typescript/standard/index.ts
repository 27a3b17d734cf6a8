(Symbol as any).metadata ??= Symbol("metadata");

const log: unknown[] = [];

function mark(label: string): any {
  log.push(`evaluate ${label}`);
  return (value: any, { kind, name, static: isStatic, private: isPrivate, access, metadata, addInitializer }: any) => {
    log.push([label, kind, String(name), isStatic, isPrivate, Object.keys(access ?? {}), typeof value]);
    metadata[label] = access;
    addInitializer(function (this: unknown) {
      log.push(`initialize ${label} on ${typeof this}`);
    });
    if (kind === "field") return (initial: unknown) => `${label}(${initial})`;
    if (kind === "accessor") return { init: (initial: unknown) => `${label}(${initial})`, get(this: unknown) { return `${value.get.call(this)}!`; } };
    if (kind === "class") return class extends value { static label = label; };
    return function (this: unknown, ...values: unknown[]) {
      return `${label}(${value.apply(this, values)})`;
    };
  };
}

const tools = { prefix: "tool", tag(value: () => string) { return () => `${this.prefix}:${value()}`; } };
const computed = "made";

abstract class Base<T> {
  abstract size: T;
  @mark("inherited") greet() { return "hello"; }
}

@mark("outer") @mark("inner")
export class Thing extends Base<number> {
  size = 1;
  @mark("first") @mark("second") field: string = "f"
  @mark("empty") private empty?: string;
  @mark("static") static shared = "s";
  @mark("accessor") public accessor level: number = 3;
  accessor plain = 4;
  @mark("hidden accessor") accessor #secret = "x";
  @mark("hidden field") #hidden = "h";

  @mark("method")
  override greet() { return super.greet(); }
  @mark("computed") [computed]() { return "c"; }
  @mark("hidden method") #work() { return this.#hidden; }
  @mark("getter") get #value() { return "v"; }
  @mark("setter") set value(next: string) { log.push(next); }
  @tools.tag tagged() { return "t"; }

  reveal() { return [this.#work(), this.#value, this.empty, this.#secret, Thing.label]; }
}

const Anonymous = @mark("expression") class {};

export default () => {
  const thing: any = new Thing();
  thing.value = "set";
  thing.plain += 1;
  const metadata = (Thing as any)[(Symbol as any).metadata];
  const values = [thing.greet(), thing.made(), thing.tagged(), thing.level, thing.plain, thing.reveal(), Thing.shared, Anonymous.label];
  const access = [metadata["hidden field"].get(thing), metadata["hidden field"].has({}), metadata.first.get(thing), "inherited" in metadata];
  const keys = [Reflect.ownKeys(Object.getPrototypeOf(Thing).prototype).sort(), Object.getOwnPropertySymbols(Object.getPrototypeOf(Thing)).length];
  return { status: 200, body: { log, thing, values, access, keys } };
};

const upper: any = () => (initial?: string) => initial?.toUpperCase() ?? "none";
const bound = (method: Function, { name, addInitializer }: ClassMethodDecoratorContext) => {
  addInitializer(function (this: any) {
    this[name] = method.bind(this);
  });
};

class Base {
  constructor() {
    Object.assign(this, { kept: "by the base" });
  }
}

class Thing extends Base {
  kept!: string;
  @upper name = this.prefix + "name";
  @upper missing?: string;

  constructor(private prefix: string) {
    super();
  }

  @bound describe() {
    return this.name;
  }
}

export default () => {
  const thing = new Thing("my ");
  const { describe } = thing;
  return { status: 200, body: [thing.kept, thing.missing, describe()] };
};

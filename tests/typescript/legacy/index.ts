import path from "node:path";
import * as events from "node:events";

import { authors, count, increment, Level, mark, Role, seen, Shape, Volume, write } from "./all";
import { Provider } from "./provider";
import { providers } from "./options";

const doubled = (_: unknown, __: string, descriptor: PropertyDescriptor) => ({ ...descriptor, value: (n: number) => 2 * descriptor.value(n) });
const replaced = (Base: any): any => class extends Base { isReplaced = true; };

@mark("outer")
@replaced
@mark("inner")
class Service {
  @mark("role") role!: Role;
  @mark("level") level: Level = Level.High;
  @mark("shape") shape?: Shape;
  @mark("nullable") nullable!: Date | null;
  @mark("late") late!: Late;
  @mark("list") static list: string[] = [];
  twice = this.size * 2;

  constructor(@mark("parameter") readonly size: number, public book?: Volume) {}

  @doubled
  add(n: number): number {
    return n + 1;
  }

  @mark("method")
  async find(@mark("id") id: string, when: Date): Promise<unknown> {
    return [id, when];
  }
}

export abstract class Entity {
  @mark("abstract") abstract id: number;
  @mark("declared") declare name: string;
}

export enum Late { Only = "only" }

export default () => {
  const service = new Service(4);
  const modules = [increment(), { count }, write(), write.name.slice(0, 7), new authors.Author().write() instanceof Volume, typeof events.once, providers[0] === Provider];
  return { status: 200, body: { seen, service, sum: service.add(1), list: Service.list, modules, directory: path.basename(__dirname), sep: require("node:path").sep } };
};

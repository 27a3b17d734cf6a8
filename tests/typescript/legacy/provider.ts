import { mark } from "./marks";
import { Options } from "./options";

// Importing only a type makes no cycle.
@mark("provider")
export class Provider {
  constructor(public options: Options) {}
}

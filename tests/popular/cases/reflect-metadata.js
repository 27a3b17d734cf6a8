import "reflect-metadata";

import { answer } from "./_shared.js";

export default answer(() => {
  class Base {}
  class Derived extends Base {}
  Reflect.defineMetadata("role", "admin", Base.prototype, "method");
  Reflect.decorate([Reflect.metadata("table", "users")], Derived);
  return [Reflect.getMetadata("role", new Derived(), "method"), Reflect.hasOwnMetadata("role", Derived.prototype, "method"), Reflect.getMetadataKeys(Derived)];
});

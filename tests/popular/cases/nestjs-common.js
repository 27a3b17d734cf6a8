import "reflect-metadata";
import { DefaultValuePipe, Injectable, Logger, NotFoundException, ParseIntPipe, ParseUUIDPipe, SetMetadata } from "@nestjs/common";

import { answer, thrown } from "./_shared.js";

export default answer(async () => {
  class Service {}
  Reflect.decorate([Injectable(), SetMetadata("roles", ["admin"])], Service);
  new Logger("Service").log("Ready");
  return [Reflect.getMetadata("roles", Service), await new ParseIntPipe().transform(new DefaultValuePipe("7").transform()), await thrown(() => new ParseUUIDPipe().transform("x")), new NotFoundException("No cat").getResponse()];
});

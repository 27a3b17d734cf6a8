import "reflect-metadata";
import { Dependencies, Injectable, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";

import { answer } from "./_shared.js";

class Greeter {
  constructor(greeting) {
    this.greeting = greeting;
  }

  onModuleInit() {
    this.isReady = true;
  }
}
class App {}
Reflect.decorate([Injectable(), Dependencies("greeting")], Greeter);
Reflect.decorate([Module({ providers: [Greeter, { provide: "greeting", useFactory: async () => "Héllo" }] })], App);

export default answer(async () => {
  const app = await NestFactory.createApplicationContext(App);
  const greeter = app.get(Greeter);
  await app.close();
  return greeter;
});

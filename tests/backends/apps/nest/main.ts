import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";

import { UsersController } from "./users.controller.js";
import { UsersService } from "./users.service.js";

@Module({ controllers: [UsersController], providers: [UsersService] })
class AppModule {}

async function bootstrap() {
  const app = await NestFactory.create(AppModule);
  app.enableShutdownHooks();
  await app.listen(process.env.PORT ?? 3000);
}
bootstrap();

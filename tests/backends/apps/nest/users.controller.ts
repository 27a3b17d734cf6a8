import { Body, Controller, Delete, Get, HttpCode, Param, ParseIntPipe, Post, Query, Sse } from "@nestjs/common";
import { interval, map, take } from "rxjs";

import { UsersService } from "./users.service.js";

@Controller()
export class UsersController {
  constructor(private readonly users: UsersService) {}

  @Get("users/:id")
  find(@Param("id", ParseIntPipe) id: number, @Query() query: object) {
    return { ...this.users.find(id), query };
  }

  @Post("echo")
  echo(@Body() body: unknown) {
    return body;
  }

  @Delete("echo")
  @HttpCode(204)
  remove() {}

  @Sse("stream")
  stream() {
    return interval(5).pipe(take(2), map((count) => ({ data: { count } })));
  }
}

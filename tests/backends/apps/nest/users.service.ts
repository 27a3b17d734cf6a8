import { Injectable, NotFoundException, type OnModuleInit } from "@nestjs/common";

@Injectable()
export class UsersService implements OnModuleInit {
  private readonly names = new Map<number, string>();

  async onModuleInit() {
    await new Promise((resolve) => setTimeout(resolve, 20));
    this.names.set(7, "Zoé");
  }

  find(id: number) {
    if (!this.names.has(id)) throw new NotFoundException(`No user ${id}`);
    return { id, name: this.names.get(id) };
  }
}

import { Book } from "./book";
import { mark } from "./marks";

export class Author {
  @mark("latest") latest!: Book;

  write() {
    return new Book();
  }
}

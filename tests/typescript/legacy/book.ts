import { Author } from "./author";
import { mark } from "./marks";

export class Book {
  // The two files import each other, so this type is not yet defined.
  @mark("author") author!: Author;
}

export default function () {
  return new Author().write().constructor.name;
}

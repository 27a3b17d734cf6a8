import { Author } from "./author";

const related = (): PropertyDecorator => () => {};

export class Book {
  // The two files import each other, so this type is not yet defined.
  @related() author!: Author;
}

export default function () {
  return new Author().write().constructor.name;
}

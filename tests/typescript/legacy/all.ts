export * from "./marks";
export * as authors from "./author";
export { default as write, Book as Volume } from "./book";

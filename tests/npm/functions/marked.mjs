import { marked } from "marked";

export default async () => ({ status: 200, body: marked.parse("# Hi *é*\n\n- [x] <b>one</b> & `two`\n\n| a | b |\n|--|--:|\n| 1 | https://example.com |\n") });

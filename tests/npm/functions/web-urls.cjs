const url = require("node:url");

const { all, probes } = require("./_cases.cjs");

const changed = (href, part, value) => Object.assign(new URL(href), { [part]: value }).href;

module.exports = probes([
  () => all([["file:////a"], ["file://localhost//a//../b"], ["file:///w|/m"], ["C|/", "file://host/a"], ["/", "file://h/C:/a"], ["../b", "file:///a/c/d"], ["///b/c", "http://a/"], ["http://^@a/^%5E?^"], ["a:b  #c"], ["x"], ["x", "y"], [undefined]], (values) => new URL(...values).href),
  () => all([["file:///a", "pathname", "//b"], ["file://a/", "host", ""], ["a:/", "pathname", "//p"], ["a:/.//p", "hostname", "h"], ["a://b/c", "pathname", ""], ["data:a  ?q", "search", ""], ["http://a:1/", "port", "\n"], ["http://a/^", "hash", "^"], ["http://a/", "href", "x"]], (values) => changed(...values)),
  () => [new URL("https://u:p@a.example:1/b?c=d#e"), URL.parse("x"), URL.canParse(undefined, "a:/")],
  () => {
    const address = new URL("http://a/?b=~#c");
    const { searchParams } = address;
    searchParams.append("d", "\ud800 ");
    const seen = [address.href, searchParams.get("d")];
    searchParams.sort();
    address.hash = "";
    seen.push(String(address));
    address.search = "e=1";
    return [seen, [...searchParams]];
  },
  () => all([[[1]], [new Set([1, 2])], { [Symbol.iterator]: 1 }, { a: [1, 2] }, null, "??a"], (init) => String(new URLSearchParams(init))),
  () => all(["http://u:p@A.example:80/a b?c=1&c=2#d", "//a/b", "mailto:a@b", "/a?", "http://[::1]:1", "http://bücher.example", 1], (text) => ({ ...url.parse(text, true) })),
  () => [url.resolve("/a/b/c", "../d"), url.resolve("http://a/b", "//c"), url.format("http://a?b"), url.format({ protocol: "https", hostname: "::1", port: 1, pathname: "a#", query: { b: [1, 2] } })],
  () => all([{ auth: false }, { unicode: true, search: false }, { fragment: 0 }, 1], (options) => url.format(new URL("http://u:p@bücher.example/?a#b"), options)),
  () => all(["/a b/#?%\\\n~[é]/", "/a/../b", "/", 1], (path) => url.pathToFileURL(path).href),
  () => all(["C:\\a b\\", "\\\\host\\share\\a", "\\\\?\\C:\\a", "\\\\host"], (path) => url.pathToFileURL(path, { windows: true }).href),
  () => all([false, true], (windows) => all(["file:///C:/a%20%C3%A9", "file://host/a", "file:///a%2Fb", "file:///a", "http://a/", {}], (text) => url.fileURLToPath(text, { windows }))),
  () => all(["https://u%40:p@[::1]:1/a?b#c", "http://a/"], (text) => url.urlToHttpOptions(new URL(text))),
  () => ["Bücher.example", "xn--bcher-kva.example", "xn--iñvalid", "a b", "", "a:1"].map((domain) => [url.domainToASCII(domain), url.domainToUnicode(domain)]),
]);

// An app that reads a request as loosely as any framework does. `X-Handler` says which of its handlers ran.
const GUARDED = [
  /^\w+ [^/]*\/admin(?!\/health$)(\/|$)/,
  /^(GET|HEAD) [^/]*\/report$/,
  /^(GET|HEAD) [^/]*\/users\/[^/]+\/secret$/,
  /^DELETE [^/]*\/orders\/\d+$/,
  /^\w+ internal\.example\//,
];

function tidy(target) {
  const segments = [];
  for (const written of decodeURIComponent(target.split(/[?#]/)[0]).split(/[/\\]/)) {
    const segment = written.split(";")[0].toLowerCase();
    if (segment === "..") segments.pop();
    else if (segment !== "" && segment !== ".") segments.push(segment);
  }
  return `/${segments.join("/")}`;
}

module.exports = ({ request: { method, headers } }) => {
  const verb = (headers["x-http-method-override"] ?? method).toUpperCase();
  const host = headers.host.toLowerCase().replace(/^.*@|\.?(:\d*)?$/g, "");
  const line = `${verb} ${host}${tidy(headers["x-fission-full-url"])}`;
  return { status: 200, headers: { "x-handler": GUARDED.some((rule) => rule.test(line)) ? "guarded" : "open" }, body: line };
};

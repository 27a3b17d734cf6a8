// Answers with what Express's helpers made of the request, and with the headers that they set.
module.exports = async ({ request, response }) => {
  response.vary("Accept").vary(["accept", "Origin"]).links({ next: ["/2", "/3"] }).location("/a%zz é%20");
  response.cookie("a", "1", { priority: "high", sameSite: "lax", path: null });
  const types = ["mjs", "woff2", "a.xlsx"].map((name) => response.type(name).get("content-type"));
  const missing = await new Promise((resolve) => response.sendFile("none", { root: __dirname }, ({ status, code }) => resolve([status, code])));
  const facts = [request.accepts("html", "json"), request.is("json"), request.get("x-probe"), types, missing];
  return { status: 200, headers: { "content-type": "application/json" }, body: [facts, ["vary", "link", "location"].map((name) => response.get(name))] };
};

module.exports = async ({ request, response }) => {
  if (request.path === "/file") response.sendFile("_cases.cjs", { root: __dirname, headers: { "Content-Type": "text/plain; charset=utf-8" } });
  else response.links({ next: "/2" }).format({ html: () => response.send("<p>"), json: () => response.json([response.get("link")]) });
  return {};
};

// scission dev examples/hello.js
module.exports = async function (context) {
  const name = context.request.query.name ?? "world";
  return { status: 200, headers: { "Content-Type": "text/plain" }, body: `Hello, ${name}!\n` };
};

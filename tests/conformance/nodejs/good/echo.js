module.exports = (request, body) => ({ status: 201, headers: { "x-seen": `${request.method} ${request.url.split("?")[1]}` }, body });

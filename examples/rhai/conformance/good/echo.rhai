fn answer(request) {
    #{ status: 201, headers: #{ "x-seen": `${request.method} ${request.query}` }, body: request.body }
}

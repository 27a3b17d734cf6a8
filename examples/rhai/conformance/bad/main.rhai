fn handle(request) {
    let = 1;
}

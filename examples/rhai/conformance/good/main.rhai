import "echo" as echo;

let drawn_while_loading = random();
let count = 0;

fn handle(request) {
    import "echo" as echo;
    switch request.headers["x-do"] {
        "echo" => echo::answer(request),
        "variable" => env(request.body),
        "read" => read_file(request.body),
        "log" => print(request.body),
        "count" => { count += 1; count }
        "random" => random(),
        "loaded" => drawn_while_loading,
        _ => throw "asked to fail",
    }
}

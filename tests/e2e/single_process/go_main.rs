//! Go programs whose `main` starts a server: the ways to start one, several commands, and the files beside the source.

use crate::support::{
    Tenant, assert_contains, eventually,
    go::{copy_to_app, serve_natively, vendored},
    probe::await_log,
    repository, request, send_head,
};

const ID: &str = "x-fission-request-id";

fn assert_as_native(t: &Tenant, native: &str, paths: &[&str]) {
    for path in paths {
        let [ours, theirs] = [t.url(&format!("/f{path}")), format!("http://{native}{path}")].map(|url| {
            let answer = request("GET", &url, &[], ()).unwrap();
            (answer.status, answer.header("content-type").to_owned(), answer.text)
        });
        assert_eq!(ours, theirs, "{path}");
    }
}

#[test]
fn main_runs_and_its_server_answers_as_natively() {
    let t = Tenant::new();
    copy_to_app(&t, &repository().join("tests/go/testdata/servers"));
    let (_native, native) = serve_natively(&t, &t.path("app"), &[("FORM", "graceful")]);
    t.write("app/.env", "\u{feff}# local\r\nPORT=\"4000\"\r\n").write("app/static/vendor/a.js", "");
    for unused in ["servers", "testdata/input.txt", "node_modules/a/index.js", ".git/HEAD", "main_test.go"] {
        t.write(&format!("app/{unused}"), if unused.ends_with(".go") { "package main" } else { "\x7fELF" });
    }
    t.publish("f", "--source-files app -e FORM=graceful");
    assert_eq!(t.get("/f/files").ok(), ".env static/site.css static/vendor/a.js templates/hello.html ");
    assert_eq!(t.get("/f/port").ok(), ":4000");

    // The runtime has one path for many requests at once, and another for one.
    for limit in [1, 100] {
        t.run(&format!("fn update --name f --requests-per-instance {limit}"));
        assert_as_native(&t, &native, &["/", "/page?name=%3Cb%3E", "/static/site.css", "/static/none", "/context"]);
        eventually("a ticker ticks", || t.get("/f/ticks").ok().parse::<u32>().unwrap() > 1);
        the_servers_settings_apply(&t, &format!("settings-{limit}"));
        a_caller_that_leaves_is_noticed(&t, &format!("caller-{limit}"));
        assert_eq!(t.get("/f/quit").ok(), "finished", "Shutdown waits for a request");
    }
    every_usual_form_is_served_and_the_others_fail_at_upload(&t);
}

fn the_servers_settings_apply(t: &Tenant, id: &str) {
    assert_eq!(t.send("GET", "/f/", &[("x-large", &"x".repeat(6000))], ()).status, 431);
    assert_eq!(["/f/panic", "/f/late"].map(|path| t.send("GET", path, &[(ID, id)], ()).status), [500, 500]);
    await_log(t, id, "own log: http: panic serving");
    await_log(t, id, "the response came after the server's WriteTimeout");
    let _stalled = send_head("POST", &t.url("/f/impatient"), &format!("{ID}: {id}\r\nContent-Length: 100000\r\n"));
    await_log(t, id, "the read timed out: true");
}

fn a_caller_that_leaves_is_noticed(t: &Tenant, id: &str) {
    for (path, when, sign) in [
        ("/wait?when=silent", "silent", "context canceled"),
        ("/wait?when=streaming", "streaming", "context canceled"),
        ("/flood", "flooding", "notified"),
    ] {
        let caller = send_head("GET", &t.url(&format!("/f{path}")), &format!("{ID}: {id}\r\n"));
        await_log(t, id, &format!("waiting while {when}"));
        drop(caller);
        await_log(t, id, &format!("left while {when}: {sign}"));
    }
}

fn every_usual_form_is_served_and_the_others_fail_at_upload(t: &Tenant) {
    for form in ["plain", "listener", "metrics", "tls"] {
        t.run(&format!("fn update --name f -e FORM={form}"));
        assert_eq!(t.get("/f/").ok(), "set in main", "{form}");
    }
    for (flags, message) in [
        ("returns", "main.go:25:6: func main returned, so there is no server"),
        ("exits", "DATABASE_URL is not set"),
        ("blocks", "has started no HTTP server"),
        ("not-http", "only net/http's Server can take a function's requests"),
        ("mutual-tls", "cannot check client certificates"),
        ("two-ports", "servers listen on the ports 3000, 9090; choose the one that gets the requests with -e PORT="),
    ] {
        t.fail(&format!("fn update --name f -e FORM={flags}"), message);
    }
    t.run("fn update --name f -e FORM=two-ports -e PORT=3000");
    assert_eq!(t.get("/f/").ok(), "set in main");
    t.fail("fn update --name f -e FORM=loops --fntimeout 5", "func main has started no HTTP server after 4s");
}

/// Package main, which answers with the expression. It may use `os` and the module's package `system`.
fn command(expression: &str) -> String {
    format!(
        "package main\nimport (\"fmt\"; \"net/http\"; \"os\"; \"example.test/app/system\")\n\
        func read(name string) string {{ text, _ := os.ReadFile(name); return system.Name() + string(text) }}\n\
        func Answer(w http.ResponseWriter, _ *http.Request) {{ fmt.Fprint(w, {expression}) }}\n\
        func main() {{ os.Setenv(\"MAIN\", \"ran\"); http.ListenAndServe(\":80\", http.HandlerFunc(Answer)) }}\n"
    )
}

#[test]
fn the_entry_point_chooses_among_commands() {
    let t = Tenant::new();
    // Only files for Unix have what this package needs, and no name leads to the one that sets the prefix.
    let unix = "//go:build linux || darwin\n\npackage system\nvar prefix string";
    t.write("app/go.mod", "module example.test/app\ngo 1.26")
        .write("app/system/system.go", "package system\ntype t int\nfunc Name() string { return prefix + t(0).gap() }")
        .write("app/system/unix.go", unix)
        .write("app/system/init_linux.go", "package system\nfunc init() { prefix = \"unix\" }")
        .write("app/system/gap_linux.go", "package system\nfunc (t) gap() string { return \" \" }")
        .write("app/system/system_windows.go", "package system\nconst prefix = \"windows\"")
        .write("app/top.txt", "top ")
        .write("app/cmd/api/main.go", command(r#"read("top.txt"), os.Getenv("MAIN")"#));
    let printed = t.attempt("fn create --name one --url /@/one --source-files app").succeeded().stderr;
    assert_contains(&printed, "Compiling example.test/app/system (1 of 1)");
    assert_contains(&printed, "no code for WASI, so it is built with its gap_linux.go, init_linux.go, unix.go");
    assert_eq!(t.get("/one").ok(), "unix top ran");
    t.run("fn update --name one --entrypoint Answer");
    assert_eq!(t.get("/one").ok(), "unix top ");
    t.run("fn delete --name one");

    t.write("app/cmd/admin/main.go", command(r#"read("beside.txt")"#))
        .write("app/cmd/admin/beside.txt", "beside")
        .write("app/cmd/broken/main.go", command("missing"))
        .write("app/cmd/migrate/main.go", "package main\nfunc main() { println() }")
        .fail("fn create --name f --url /@/f --source-files app", "from: cmd/admin, cmd/api, cmd/broken, cmd/migrate");
    t.fail("fn update --name f --entrypoint broken", "cmd/broken/main.go:4: undefined: missing");
    t.fail("fn update --name f --entrypoint cmd/migrate", "it does not import net/http");
    for (entry_point, answer) in [("./cmd/api/", "unix top ran"), ("admin", "unix beside")] {
        t.run(&format!("fn update --name f --entrypoint {entry_point}"));
        assert_eq!(t.get("/f").ok(), answer);
    }
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn gin_runs_and_streams_as_natively() {
    let (t, source) = (Tenant::new(), vendored("gin"));
    let (_native, native) = serve_natively(&t, &source, &[]);
    t.publish("f", &format!("--source-files {}", source.display()));
    assert_as_native(&t, &native, &["/page/%3Cb%3E", "/bind?count=2", "/bind?count=9", "/events", "/none"]);
    let caller = send_head("GET", &t.url("/f/endless"), &format!("{ID}: endless\r\n"));
    caller.peek(&mut [0]).unwrap();
    drop(caller);
    await_log(&t, "endless", "the caller has left: true");
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn echo_starts_with_the_settings_of_its_env_file() {
    let t = Tenant::new();
    copy_to_app(&t, &vendored("echo"));
    t.write("app/.env", "GREETING=hello\n");
    let (_native, native) = serve_natively(&t, &t.path("app"), &[]);
    t.write("app/.env", format!("GREETING=hello\nPORT={}\n", native.rsplit(':').next().unwrap()));
    t.publish("f", "--source-files app");
    assert_as_native(&t, &native, &["/greet/you", "/none"]);
}

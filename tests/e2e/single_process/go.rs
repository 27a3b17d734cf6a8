//! Go functions: beside the same code built natively, their entry points, and their packages.

use std::{fs, io::Write};

use crate::support::{
    Answer, Loopback, Tenant, assert_contains, eventually,
    go::{native_go, serve_natively},
    repository, request,
};

const UPDATE: &str = "fn update --name f --source-files app";
const ZONE: &str = "Asia/Tokyo";
const UPLOAD: &str = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\né\r\n--b--\r\n";

/// Package main, which answers with an expression.
pub fn answering(imports: &str, expression: &str) -> String {
    format!(
        "package main\n\nimport (\"fmt\"; \"net/http\"; {imports})\n\nfunc Handler(w http.ResponseWriter, r *http.Request) {{ fmt.Fprint(w, {expression}) }}\n"
    )
}

fn summary(answer: Answer) -> impl PartialEq + std::fmt::Debug {
    let names = ["content-type", "content-length", "content-range", "set-cookie", "location", "allow"];
    (
        answer.status,
        names.map(|name| answer.header(name).to_owned()),
        answer.text.len(),
        answer.text.chars().take(999).collect::<String>(),
    )
}

#[test]
fn a_handler_answers_as_under_net_http() {
    let (t, source) = (Tenant::new(), repository().join("tests/go"));
    let (_native, native) = serve_natively(&t, &source, &[("TZ", ZONE)]);
    let flags = format!("--prefix /@/f --method GET,HEAD,POST,DELETE -e TZ={ZONE}");
    t.run(&format!("fn create --name f {flags} --source-files {}", source.display()));
    assert_contains(
        &t.get(&format!("/f/client?upstream={native}")).ok(),
        &format!("grant it with --allow-host {native}"),
    );
    let truncating = Loopback::start(|_, stream| {
        let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n");
    });
    let cut = &truncating.authority;
    t.run(&format!("fn update --name f --concurrency 1 --allow-host {native} --allow-host {cut}"));

    let compare = |method, path: &str, headers: &[(&str, &str)], body: &str| {
        let [ours, theirs] = [t.url(&format!("/f{path}")), format!("http://{native}{path}")].map(|url| match method {
            "POST" => request(method, &url, headers, body).unwrap(),
            _ => request(method, &url, headers, ()).unwrap(),
        });
        assert_eq!(summary(ours), summary(theirs), "{method} {path}\n{}", t.run("fn log --name f"));
    };
    for path in [
        "/nothing",
        "/html",
        "/long",
        "/redirect",
        "/late",
        "/flush",
        "/nowhere",
        "/zones",
        "/length?declare=70000&write=60000&write=10000",
        "/length?declare=5&status=204",
        "/length?declare=5&status=304",
        &format!("/client?upstream={native}"),
        &format!("/requests?upstream={native}"),
    ] {
        compare("GET", path, &[], "");
    }
    compare("HEAD", "/html", &[], "");
    compare("HEAD", "/length?declare=5", &[], "");
    compare("DELETE", "/echo", &[], "");
    compare("GET", "/peer", &[("x-forwarded-for", "192.0.2.1")], "");
    assert_contains(&t.get("/f/zones").ok(), "2001-09-09 10:46:40 +0900 JST Asia/Tokyo");
    compare("GET", "/users/a%20b?q=1&q=%C3%A9", &[("cookie", "a=1; b=2"), ("x-probe", "1"), ("x-probe", "2")], "");
    compare("POST", "/users/a", &[], "");
    compare("GET", "/range", &[("range", "bytes=2-4")], "");
    compare("POST", "/form", &[("content-type", "application/x-www-form-urlencoded")], "a=%C3%A9");
    compare("POST", "/form", &[("content-type", "multipart/form-data; boundary=b")], UPLOAD);
    t.get(&format!("/f/client?upstream={native}{}", "&meet".repeat(8))).ok();

    a_wrong_content_length_fails_with_its_cause(&t);
    what_is_unsupported_says_so(&t, &native);
    let proxied = request("GET", &t.url(&format!("/f/proxy?upstream={cut}")), &[], ());
    assert!(!proxied.is_ok_and(|answer| answer.status != 500), "a truncated body must not look complete");

    let document = serde_json::json!(vec!["é"; 20_000]).to_string();
    for _ in 0..30 {
        assert_eq!(t.post("/f/churn", "application/json", &document).ok().trim(), document);
    }
    assert_ne!(t.post("/f/churn", "application/json", "null").ok().split(' ').nth(1), Some("0"), "it has collected");
}

fn a_wrong_content_length_fails_with_its_cause(t: &Tenant) {
    for (declared, writes, written, status) in [
        (5, "", 0, Some(500)),
        (5, "&write=3", 3, Some(500)),
        (5, "&write=5&write=1", 6, Some(500)),
        (5, "&write=100000", 100_000, Some(500)),
        (9000, "&write=5000", 5000, Some(500)),
        (200_000, "&write=100000", 100_000, None),
        (150_000, "&write=100000&write=100000", 200_000, None),
    ] {
        let answer = request("GET", &t.url(&format!("/f/length?declare={declared}{writes}")), &[], ());
        // A response that has begun is cut short, unless the host is still holding its head.
        let answered = answer.ok().map(|answer| answer.status);
        assert!(answered == status || answered == Some(500), "{declared} {writes}: {answered:?}");
        let cause = format!("Content-Length is {declared}, but the handler wrote {written} bytes");
        eventually(&cause, || t.run("fn log --name f").contains(&cause));
    }
}

fn what_is_unsupported_says_so(t: &Tenant, upstream: &str) {
    let errors = t.get(&format!("/f/unsupported?upstream={upstream}")).ok();
    let causes = [
        &*format!("--allow-host {}", upstream.replace("127.0.0.1", "localhost")),
        "it has no UDP or Unix sockets",
        "it has no UDP or Unix sockets",
        "only addresses, not MX records",
        "leave LocalAddr unset",
        "trailers cannot be sent in a request to another function",
        "cannot be upgraded",
        "RootCAs is not supported",
        "range of TLS versions is not supported",
    ];
    assert_eq!(errors.lines().count(), causes.len(), "{errors}");
    errors.lines().zip(causes).for_each(|(error, cause)| assert_contains(error, cause));
    let losses = [
        "trailers were dropped",
        "a goroutine has outlasted its request",
        "only the function itself can reach its listener on :8080",
        "dialer is not used",
        "InsecureSkipVerify is not used",
    ];
    eventually("the log names what was lost", || {
        let log = t.run("fn log --name f --recordcount 99");
        losses.iter().all(|loss| log.contains(loss))
    });
}

#[test]
fn a_module_builds_as_with_go_build_and_what_is_left_out_gets_a_warning() {
    let t = Tenant::new();
    let library = ["library/go.mod", "library/library.go", "library/early/early.go"];
    for file in ["go.work", "service/go.mod", "service/main.go"].into_iter().chain(library) {
        let text = fs::read_to_string(repository().join("tests/go/testdata").join(file)).unwrap();
        // The files are saved as Windows and macOS do. Go itself refuses a byte order mark in go.mod.
        let mark = if file.ends_with(".go") { "\u{feff}" } else { "" };
        t.write(&format!("app/{file}"), mark.to_owned() + &text.replace('\n', "\r\n"));
    }
    for litter in ["._main.go", ".main.go.swp", "main.go~", "#main.go#", "__MACOSX/._main.go"] {
        t.write(&format!("app/service/{litter}"), b"\0\x05\x16\x07");
    }
    t.write("app/service/tuning_linux.go", "package main");
    let printed = t.attempt("fn create --name f --url /@/f --source-files app").succeeded().stderr;
    let native = native_go("run .").current_dir(t.path("app/service")).env("GOWORK", "off").output().unwrap();
    assert_eq!(t.get("/f").ok(), String::from_utf8_lossy(&native.stdout), "{native:?}");
    assert_contains(&t.get("/f").ok(), "recovered=<nil> seedRepeats=true mux=404 wrapped=true");
    for warning in [
        "service/main.go:36:6: warning: func main does not run",
        "warning: this file is left out",
        "warning: go.work is ignored",
    ] {
        assert_contains(&printed, warning);
    }
}

#[test]
fn entry_points_panics_and_deadlines() {
    let source = r#"package main

import ("context"; "fmt"; "net/http")

func WithContext(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	<-ctx.Done()
	fmt.Println("the context said:", ctx.Err())
}

var Variable http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/panic" {
		panic("on line twelve")
	}
	fmt.Fprint(w, "alive")
})

var Unset http.HandlerFunc

func Wrong(name string) {}

func Generic[T any]() {}
"#;
    let t = Tenant::new();
    t.write("f.go", source).fail(
        "fn create --code f.go --prefix /@/f",
        "exports no Handler; choose one with --entrypoint, from: Variable, WithContext",
    );
    t.fail(
        "fn update --name f --entrypoint Wrong",
        "f.go:19:6: Wrong is a func(string); it must be a func(http.ResponseWriter",
    );
    t.write("other.go", "package other").fail("fn create --code other.go", "must be in package main");
    t.fail("fn update --name f --entrypoint Unset", "Unset is an unset http.HandlerFunc");

    t.run("fn update --name f --entrypoint Variable");
    assert_eq!((t.get("/f/panic").status, &*t.get("/f").ok()), (500, "alive"));
    let log = t.run("fn log --name f --recordcount 99");
    assert_contains(&log, "panic: on line twelve");
    assert_contains(&log, "f.go:12");

    t.run("fn update --name f --entrypoint WithContext --fntimeout 3");
    eventually("the handler sees its deadline", || {
        assert_eq!(t.get("/f").status, 504);
        t.run("fn log --name f").contains("the context said: context deadline exceeded")
    });
}

#[test]
fn a_module_with_inner_vendored_and_replaced_packages() {
    let t = Tenant::new();
    let imports = r#""embed"; "example.test/app/internal/inner"; "example.test/local"; "example.test/vendored""#;
    let main = answering(imports, "inner.Text, local.Text, vendored.Text, names()")
        + "//go:embed static\nvar static embed.FS\n\nfunc names() any { entries, _ := static.ReadDir(\"static\"); return len(entries) }\n";
    t.write("app/main.go", &main)
        .write("app/main_test.go", "package main\nimport \"example.test/not/needed\"")
        .write("app/go.mod", "module example.test/app\ngo 1.22\nrequire (\n\texample.test/local v0.0.0\n\texample.test/vendored v1.0.0\n)\nreplace example.test/local => ./third/local\n")
        .write("app/static/a.txt", "")
        .write("app/static/.hidden", "")
        .write("app/internal/inner/wasm.go", "//go:build wasip1\n\npackage inner\nconst Text = \"inner \"")
        .write("app/internal/inner/inner_linux.go", "package inner\nconst Text = \"linux\"")
        .write("app/third/local/go.mod", "module example.test/local\ngo 1.22")
        .write("app/third/local/local.go", "package local\nconst Text = \"local \"")
        .write("app/vendor/modules.txt", "# example.test/vendored v1.0.0\n## explicit; go 1.21\nexample.test/vendored\n")
        .write("app/vendor/example.test/vendored/v.go", "package vendored\nvar Text = min(\"vendored \", \"z\")");
    let printed = t.attempt("fn create --name f --url /@/f --source-files app").succeeded().stderr;
    assert_contains(&printed, "Compiled 3 packages besides main");
    assert_eq!(t.get("/f").ok(), "inner local vendored 1");

    t.write("app/third/local/local.go", "package local\nconst Text = \"edited \"");
    assert_contains(&t.attempt(UPDATE).succeeded().stderr, "Compiled 1 package besides main");
    assert_eq!(t.get("/f").ok(), "inner edited vendored 1");

    let listing = "# example.test/vendored v1.0.0\n## explicit; go 1.26.99\nexample.test/vendored\n";
    t.write("app/vendor/modules.txt", listing.replace("v1.0.0", "v0.9.0"))
        .fail(UPDATE, "go.mod requires example.test/vendored@v1.0.0, but vendor/ has v0.9.0");
    let go_mod = fs::read_to_string(t.path("app/go.mod")).unwrap();
    t.write("app/vendor/modules.txt", listing)
        .write("app/go.mod", go_mod.replace("go 1.22", "go 1.26.99\ntoolchain go1.99.0"))
        .write("app/third/local/go.mod", "\u{feff}module example.test/local\r\ngo 1.26.99\r\n")
        .write("app/third/local/local.go", "package local\nvar Text = min(\"patched \", \"z\")")
        .run(UPDATE);
    assert_eq!(t.get("/f").ok(), "inner patched vendored 1");

    for (file, source, message) in [
        (
            "main.go",
            &*main.replace("embed static", "embed nowhere"),
            "main.go:6:12: error: pattern nowhere: no matching files",
        ),
        ("main.go", "package main\n\nimport \"C\"", "main.go:3:8: error: cgo is not supported"),
        ("main.go", "\u{feff}package main\r\n\r\nfunc f() {\r\n\tx := 1 +\r\n}", "main.go:5:1: error: syntax error"),
        (
            "main.go",
            "package main\nimport \"example.test/app/nowhere\"",
            "main.go:2:8: error: package example.test/app/nowhere is neither",
        ),
        ("main.go", "//go:debug x=1\npackage main", "main.go:1:1: error: go1.26 has no GODEBUG setting \"x\""),
        ("main.go", "package main\nimport \"internal/abi\"", "use of internal package internal/abi not allowed"),
        (
            "internal/inner/wasm.go",
            "package inner\nvar Text string = 1",
            "internal/inner/wasm.go:2:19: error: cannot use 1",
        ),
        ("internal/inner/wasm.go", "package inner\nimport \"example.test/app\"", "import cycle not allowed"),
        (
            "go.mod",
            "module example.test/app\ngo 1.22\nrequire example.test/a v1.0.0\nexclude example.test/a v1.0.0",
            "go.mod:3:1: error: example.test/a@v1.0.0 is both required and excluded",
        ),
        ("go.mod", "module example.test/app\ngo 1.99", "the module needs Go 1.99"),
        ("go.mod", "module example.test/app\nrequires x", "go.mod:2:1: error: unknown directive"),
    ] {
        t.write("app/main.go", &main).write(&format!("app/{file}"), source).fail(UPDATE, message);
    }
}

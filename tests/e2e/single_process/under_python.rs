//! Real wheels, Flask and the standard library give the same answers as under native Python. Both
//! sides run tests/python/functions.

use std::{fs, process::Command};

use serde_json::json;

use crate::support::{
    Answer, Outcome, Running, Server, Tenant, assert_contains, eventually,
    python::{Index, native},
    repository, request,
};

const FORMS: &str = "text bytes dict list status empty headers all response generator context after abort redirect file template g g request";
const JSON: (&str, &str) = ("content-type", "application/json");
const UPLOAD: &str = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\né\r\n--b--\r\n";

fn summary(answer: Answer) -> impl PartialEq + std::fmt::Debug {
    let has_content = answer.status != 204;
    let headers =
        ["content-type", "set-cookie", "location"].map(|name| has_content.then(|| answer.header(name).to_owned()));
    (answer.status, headers, answer.text)
}

#[test]
fn functions_answer_as_under_native_python() {
    let (work, project) = (tempfile::tempdir().unwrap(), repository().join("tests/python"));
    let [certificate, key] = ["certificate", "key"].map(|name| work.path().join(name).display().to_string());
    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Outcome::of(Command::new("openssl").args(make.split(' ')).args(["-out", &certificate, "-keyout", &key]))
        .succeeded();
    let roots = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"].map(|name| (name, certificate.clone()));
    let mut python = Command::new(native().join("bin/python"));
    python.args(["-B", "-Wignore", "under_python.py", &certificate, &key]).envs(roots.clone()).current_dir(&project);
    let mut python = Running::start(&mut python, &work.path().join("python.log"));
    eventually("Python listens", || {
        python.assert_alive();
        python.output().ends_with('\n')
    });
    let [plain, secure, asgi] =
        python.output().split_whitespace().map(String::from).collect::<Vec<_>>().try_into().unwrap();

    let index = Index::of_real_wheels("127.0.0.1");
    let t = Tenant::on(Server::start_with(&format!("--registry pypi={}", index.server.url), roots.into()));
    let hosts = format!("--allow-host {plain} --allow-host {secure} --allow-host localhost");
    for entry in fs::read_dir(project.join("functions")).unwrap().flatten() {
        t.publish(entry.file_name().to_str().unwrap(), &format!("--source-files {} {hosts}", entry.path().display()));
    }
    let compare = |method, path: &str, headers: &[(&str, &str)], body: &str| {
        let theirs = path
            .strip_prefix("/starlette")
            .map_or(format!("http://{plain}{path}"), |rest| format!("http://{asgi}{rest}"));
        let [ours, theirs] = [t.url(path), theirs].map(|url| request(method, &url, headers, body).unwrap());
        assert!(theirs.status < 500, "{path}");
        let log = || t.run(&format!("fn log --recordcount 60 --name {}", path[1..].split(['/', '?']).next().unwrap()));
        assert_eq!(summary(ours), summary(theirs), "{path}\n{}", log());
    };

    let names = "pyyaml jinja2 jsonschema attrs pydantic library archives search passwords clock waiting threads";
    for name in names.split(' ').chain(["starlette/count", "starlette/nowhere"]) {
        compare("GET", &format!("/{name}"), &[], "");
    }
    compare("GET", "/starlette/users/%C3%A9?tag=1&tag=2", &[], "");
    compare("POST", "/starlette/echo", &[JSON], r#"{"é": 1}"#);
    compare("GET", &format!("/requests?plain={plain}&secure={secure}"), &[], "");
    for form in FORMS.split(' ') {
        compare("PUT", &format!("/contract?form={form}"), &[JSON, ("cookie", "a=1"), ("x-probe", "1")], "[1]");
    }
    compare("POST", "/contract?form=request", &[("content-type", "application/x-www-form-urlencoded")], "a=%C3%A9");
    compare("POST", "/contract?form=upload", &[("content-type", "multipart/form-data; boundary=b")], UPLOAD);

    let prefix = format!("/{}/starlette", t.namespace);
    let links = json!(["/mount/links", format!("{prefix}/users/a"), format!("{prefix}/mount")]);
    assert_eq!(t.get("/starlette/mount/links").json(), links);
    assert_eq!(t.get("/starlette/count/").header("location"), t.url("/starlette/count"));

    let secure_fetch = format!("export default {{ fetch: () => fetch('https://{secure}/upstream/missing') }}");
    t.deploy("javascript", &secure_fetch, &hosts);
    assert_eq!(t.get("/javascript").text, "gone");
}

#[test]
fn native_code_for_linux_is_refused_and_a_pinned_flask_serves() {
    let index = Index::of_real_wheels("127.0.0.1");
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    t.write("app/requirements.txt", "pyyaml").write("app/main.py", "import yaml._yaml\ndef main(): pass");
    let printed = t.fail("fn create --source-files app --url /@/app", "main.py:1:1: error: pyyaml ");
    assert_contains(&printed, "needs native code");
    assert_contains(&printed, "container environment");

    t.write("app/requirements.txt", "flask==2.3.3");
    t.write("app/main.py", "import flask\ndef main(): return [flask.__version__, flask.request.args]");
    t.run("fn update --source-files app");
    assert_eq!(t.get("/app?a=1").ok(), "[\"2.3.3\",{\"a\":\"1\"}]\n");
}

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{
    OciRegistry, Outcome, Page, Server, Tenant, assert_contains, eventually, guest, noise, repository,
};

/// What `env verify` prints of a sample that takes many requests at once, and of one that does not.
const CONCURRENT: &str = "ok      a timeout ends only its own request";
const SERIAL: &str = "the sample takes one request at a time";

/// What `env init` writes, built and packed as `words.zip`.
fn pack_template(t: &Tenant) {
    t.run("env init words");
    t.fail("env pack words/bundle", "names loader.wasm, which is not in words/bundle");
    for name in ["loader", "builder"] {
        t.write(&format!("words/bundle/{name}.wasm"), fs::read(guest(&format!("template_{name}"))).unwrap());
    }
    assert_eq!(t.run("env pack words/bundle"), "words.zip\n");
}

fn logged_in(t: &Tenant, registry: &OciRegistry, password: &str, line: &str) -> Outcome {
    Outcome::of(
        t.command(&line.replace("REGISTRY", &registry.authority)).env("DOCKER_CONFIG", registry.login(password)),
    )
}

fn oras(t: &Tenant, registry: &OciRegistry, line: &str) -> String {
    let mut oras = Command::new("oras");
    oras.args(line.replace("REGISTRY", &registry.authority).split(' ')).arg("--plain-http").current_dir(t.path(""));
    Outcome::of(oras.env("DOCKER_CONFIG", registry.login("secret"))).succeeded().stdout
}

#[test]
fn the_tutorial_leads_from_init_through_a_registry_to_an_answer() {
    let (t, registry) = (Tenant::on(Server::start("")), OciRegistry::start());
    let page = Page::of("docs/languages.md", "## Write it", None).replacing("localhost:5000", &registry.authority);
    let (page, data) = (page.replacing("http://127.0.0.1:8888", &t.router()), t.server().data_dir());
    page.follow(&t.path(""), &[("SCISSION_DATA_DIR", &data), ("DOCKER_CONFIG", &registry.login("secret"))]);
    t.write("rhai/dice/roll.rhai", "fn dice(count, sides) {\n  count +\n}");
    t.fail("fn update -n default --name dice --source-files rhai/dice", "roll.rhai:3:1: error");
}

#[test]
fn the_built_in_languages_conform() {
    let t = Tenant::on(Server::start(""));
    for (samples, start, concurrency) in [
        ("nodejs", "from a snapshot", CONCURRENT),
        ("nodejs-listening", "from a snapshot", CONCURRENT),
        ("python", "from a snapshot", SERIAL),
        ("python-asgi", "from a snapshot", CONCURRENT),
        ("go", "with no snapshot", CONCURRENT),
    ] {
        let (name, samples) =
            (samples.split('-').next().unwrap(), repository().join("tests/conformance").join(samples));
        let report = t.run(&format!("env verify {name} --samples '{}'", samples.display()));
        assert_contains(&report, start);
        assert_contains(&report, concurrency);
    }
    assert_eq!(t.json("fn list -A")["items"], Value::Array(Vec::new()));
}

#[test]
fn verify_needs_no_server_and_finds_a_language_at_fault() {
    let t = Tenant::on(Server::start(""));
    pack_template(&t);
    t.fail("env init words", "not an empty directory");
    t.fail("env verify words.zip", "give --samples");
    let report = t.run("env verify words/bundle --samples words/conformance --data-dir unused");
    assert_contains(&report, "from a snapshot");
    assert_contains(&report, SERIAL);

    t.write(
        "words/conformance/good/main.words",
        "echo -> echo\nvariable -> variable\nread -> read\nlog -> log\ncount -> count\nrandom -> loaded",
    );
    t.write("words/conformance/bad/main.words", "variable -> variable");
    let verdict = t.attempt("env verify words.zip --samples words/conformance").failed_with("2 of the checks failed");
    assert_contains(&verdict.stdout, "two instances drew the same");
    assert_contains(&verdict.stdout, "the bad sample was accepted");
}

#[test]
fn verify_finds_requests_that_are_mixed_up() {
    let (t, samples) = (Tenant::on(Server::start("")), repository().join("tests/conformance/nodejs-listening"));
    let read = |name: &str| fs::read_to_string(samples.join(name)).unwrap();
    // Requests for the same word share one buffer, which works as long as they do not overlap.
    let sharing = read("good/index.js").replace("chunks = []", "chunks = (actions[word].chunks ??= [])");
    t.write("samples/good/index.js", sharing.replace("concat(chunks)", "concat(chunks.splice(0))"));
    t.write("samples/bad/index.js", read("bad/index.js"));
    let report = t.attempt("env verify nodejs --samples samples").failed_with("2 of the checks failed").stdout;
    assert_contains(&report, "FAILED  overlapping requests get their own answers");
    assert_contains(&report, "FAILED  overlapping requests get their own log lines");
}

#[test]
fn a_registry_is_read_with_dockers_credentials_and_only_when_asked() {
    let (t, registry) = (Tenant::on(Server::start("")), OciRegistry::start());
    let run = |line: &str| logged_in(&t, &registry, "secret", line);
    let (tag, ask) =
        ("oci://REGISTRY/a/words:1", |name: &str| t.send("GET", &format!("/{name}"), &[("x-do", "word")], ()));
    pack_template(&t);
    logged_in(&t, &registry, "wrong", &format!("env push {tag}")).failed_with("refused Docker's credentials");
    let anonymous = format!("env create --name words --runtime oci://{}/a/words:1", registry.authority);
    Outcome::of(t.command(&anonymous).env("DOCKER_CONFIG", t.path("none"))).failed_with("run `docker login 127.0.0.1");
    run("env push oci://words").failed_with("oci://REGISTRY/NAME:TAG");
    run(&format!("env create --name words --runtime {tag}")).failed_with("no such name or tag");

    let pinned = run(&format!("env push {tag}")).succeeded().stdout;
    assert!(pinned.ends_with(&oras(&t, &registry, "resolve REGISTRY/a/words:1")), "{pinned}");
    run(&format!("env create --name words --runtime {tag} --builder {tag}")).succeeded();
    assert_eq!(t.json("env get --name words")["spec"]["builder"]["image"], pinned.trim());
    t.write("a.words", "word -> echo").publish("a", "--code a.words");
    t.write("b.words", "word -> echo\noops -> echo").publish("b", "--code b.words");

    // Version 2 is the toy language, which answers with its source in capitals, and refuses `oops`.
    for name in ["loader", "builder"] {
        t.write(&format!("words/bundle/{name}.wasm"), fs::read(guest(name)).unwrap());
    }
    t.run("env pack words/bundle");
    run(&format!("env push {tag}")).succeeded();
    t.server_mut().restart(|data| fs::remove_dir_all(data.join("cache/programs")).unwrap());
    assert_eq!(ask("a").status, 201);

    run(&format!("env update --name words --runtime {tag} --builder {tag}")).succeeded();
    eventually("one is rebuilt and reloaded", || ask("a").text == "WORD -> ECHO");
    eventually("the other has failed", || t.run("fn list").contains("BuildFailed"));
    assert_eq!(ask("b").status, 201);
    run(&format!("env update --name words --runtime {0} --builder {0}", pinned.trim())).succeeded();
    eventually("the digest still means the first", || ask("a").status == 201);
}

#[test]
fn a_webassembly_artifact_runs_as_a_function() {
    let (t, registry) = (Tenant::on(Server::start("")), OciRegistry::start());
    let run = |line: &str| logged_in(&t, &registry, "secret", line);
    t.write("config.json", r#"{"created":"2026-01-01T00:00:00Z","architecture":"wasm","os":"wasip2"}"#);
    for name in ["component", "cgi"] {
        t.write("m.wasm", fs::read(guest(name)).unwrap());
        let layout = "--config config.json:application/vnd.wasm.config.v0+json m.wasm:application/wasm";
        oras(&t, &registry, &format!("push REGISTRY/a/hello:{name} {layout}"));
    }
    assert_contains(
        &run("fn create --image oci://REGISTRY/a/hello:component --url /@/hello").succeeded().stderr,
        "@sha256:",
    );
    assert_eq!(t.get("/hello").ok(), "hello from a component");
    run("fn update --name hello --image oci://REGISTRY/a/hello:cgi").succeeded();
    assert!(t.get("/hello").ok().starts_with("GET|"));

    let entry = |tag: &str, os: &str| {
        let descriptor = oras(&t, &registry, &format!("manifest fetch --descriptor REGISTRY/a/hello:{tag}"));
        let mut entry: Value = serde_json::from_str(&descriptor).unwrap();
        entry["platform"] = json!({ "architecture": "wasm", "os": os });
        entry
    };
    let update_from_index = |entries: Vec<Value>| {
        let kind = "application/vnd.oci.image.index.v1+json";
        t.write("index.json", json!({ "schemaVersion": 2, "mediaType": kind, "manifests": entries }).to_string());
        oras(&t, &registry, "manifest push REGISTRY/a/hello:index index.json");
        run("fn update --name hello --image oci://REGISTRY/a/hello:index")
    };
    oras(&t, &registry, "push REGISTRY/a/hello:notes config.json");
    let entries = vec![entry("cgi", "wasip1"), entry("component", "wasip2"), entry("notes", "unknown")];
    let pinned = update_from_index(entries).succeeded().stderr;
    assert_contains(&pinned, oras(&t, &registry, "resolve REGISTRY/a/hello:index").trim());
    assert_eq!(t.get("/hello").ok(), "hello from a component");
    update_from_index(vec![entry("cgi", "wasip1"), entry("component", "wasip1")]).failed_with("name one by its digest");

    oras(&t, &registry, "push REGISTRY/a/other:1 config.json");
    run("fn create --image oci://REGISTRY/a/other:1").failed_with("not one WebAssembly module or bundle");
}

#[test]
fn a_large_bundle_is_pushed_whether_a_registry_needs_chunks_or_takes_none() {
    let t = Tenant::on(Server::start(""));
    pack_template(&t);
    t.write("words/bundle/library", noise(5 << 20, 1)).run("env pack words/bundle");
    let refusals: [fn(&str, usize) -> Option<u16>; 2] = [
        |head, _| (head.starts_with("patch") && !head.contains("content-range: 0-")).then_some(405),
        |_, length| (length > (4 << 20)).then_some(416),
    ];
    for refuses in refusals {
        let registry = OciRegistry::start().behind_proxy(refuses);
        let pinned = logged_in(&t, &registry, "secret", "env push oci://REGISTRY/a/words:1").succeeded().stdout;
        assert!(pinned.ends_with(&oras(&t, &registry, "resolve REGISTRY/a/words:1")), "{pinned}");
    }
}

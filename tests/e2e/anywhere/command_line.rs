use crate::support::{HELLO, Loopback, Running, Tenant, answering, assert_contains, eventually, guest, zips};

const USES_LIB: &str = "module.exports = () => ({ status: 200, body: require('./lib/word') });";

#[test]
fn a_failed_function_exists_and_update_mends_it() {
    let t = Tenant::new();
    t.write("blah.js", "module.exports = (").fail("function create --code blah.js", "blah.js:1:");
    assert_contains(&t.run("function list"), "BuildFailed");
    t.fail("function test --name blah", "has nothing to serve");
    t.write("blah.js", HELLO).run("function update --code blah.js");
    assert_contains(&t.run("route create --function blah --url /@/blah"), "/blah");
    assert_eq!(t.get("/blah").ok(), "hello");
    let tested = t.attempt("function test --name blah").succeeded();
    assert_eq!((&*tested.stdout, &*tested.stderr), ("hello", ""));
}

#[test]
fn files_come_in_every_form() {
    let t = Tenant::new();
    let zip = zips::plain(&[("index.js", USES_LIB.as_bytes()), ("lib/word.js", b"module.exports = 'word'")]);
    t.write("app/index.js", USES_LIB)
        .write("app/lib/word.js", "module.exports = 'word'")
        .write("app/package.json", "{}")
        .write("foo.zip", &zip);
    let url = format!("http://{}/remote.zip?signed=1", Loopback::serving(zip).authority);
    for (index, flags) in [
        "--source-files app",
        "--source-files app/index.js app/lib/word.js --source-files app/package.json",
        "--source-files 'app/**/*.js'",
        "--src app/index.js --src app/lib",
        "--code foo.zip",
        "--source-package foo.zip",
        "--deployment-package foo.zip",
        "--deploy 'app/*'",
        &format!("--source-package {url}"),
    ]
    .iter()
    .enumerate()
    {
        t.run(&format!("fn create --name f{index} {flags}"));
        assert_eq!(t.run(&format!("fn test --name f{index}")), "word", "{flags}");
    }
    t.fail("fn create --code 'nothing*.js'", "no file that matches nothing*.js");
    t.fail(&format!("fn create --code {url} --srcchecksum {}", "0".repeat(64)), "has the SHA-256");
}

#[test]
fn names_come_from_the_file_or_the_directory() {
    let t = Tenant::new();
    t.write("My Fn_2.js", HELLO).write("Web App/index.js", HELLO).write("Web App/b.js", "").write("日本.js", HELLO);
    assert_eq!(t.run("fn create --code 'My Fn_2.js'"), "function 'my-fn-2' created\n");
    assert_eq!(t.run("fn create --source-files 'Web App/*.js'"), "function 'web-app' created\n");
    t.fail("fn create --code 日本.js", "give one with --name");
    t.fail("fn create --code 'My Fn_2.js'", "already exists");
    assert_eq!(t.names("pkg").len(), 2);
}

#[test]
fn wrong_usage_exits_with_2() {
    let t = Tenant::new();
    for (line, part) in [
        ("fn create --name Bad_Name --code a.js", "try \"bad-name\""),
        ("fn create --name a", "--code"),
        ("fn create --code a.js --deploy b.zip", "cannot be used with"),
        ("route create --function a", "--url"),
        ("fn list -o xml", "json"),
        ("pkg delete --orphan=false", "--name"),
        ("fn list --all-namespaces=perhaps", "perhaps"),
        ("env create --name a --image b --period 5", "Fission's `--period`: leave it out"),
        ("fn update --name a --spec", "Fission's `--spec`: edit the spec's file"),
        ("fn create --code a.js --state-sticky-name a", "Fission's `--state-sticky-name`"),
        ("spec destroy --force", "Fission's `--force`"),
    ] {
        let outcome = t.attempt(line);
        assert_eq!((outcome.code, &*outcome.stdout), (Some(2), ""), "{line}");
        assert_contains(&outcome.stderr, part);
    }
}

#[test]
fn extensions_choose_the_environment() {
    let t = Tenant::new();
    t.run("env create --name node --image ghcr.io/fission/node-env-22");
    t.write("a.js", HELLO)
        .write("a.txt", "")
        .write("in.zip", zips::plain(&[("x/a.mjs", b"export default () => {}"), ("x/assets/b.wasm", b"")]));
    for (file, name) in [("a.js", "a"), ("in.zip", "in")] {
        t.run(&format!("fn create --code {file}"));
        assert_eq!(t.json(&format!("fn get --name {name}"))["spec"]["environment"]["name"], "nodejs");
    }
    t.fail("fn create --name b --code a.txt", "name one with --env");
    t.run(&format!("env create --name rival --runtime {} --file-extensions js", guest("loader")));
    t.fail("fn create --name b --code a.js", "choose one with --env: node, rival, nodejs");
}

#[test]
fn every_kind_can_be_listed_shown_and_deleted() {
    let t = Tenant::new();
    t.write("a.js", HELLO);
    t.run("environment create --name mine --image nodejs --labels team=a");
    t.run("package create --name mine --env mine --code a.js");
    t.run("function create --name mine --pkg mine");
    t.run("httptrigger create --name mine --function mine --url /@/mine");
    t.fail("env delete --name mine", "used by these functions: mine");
    t.fail("pkg delete --name mine", "used by these functions: mine");
    for (noun, kind) in [("ht", "HTTPTrigger"), ("fn", "Function"), ("pkg", "Package"), ("env", "Environment")] {
        assert_contains(&t.run(&format!("{noun} list")), "\nmine ");
        assert_contains(&t.run(&format!("{noun} get --name mine")), "Name:");
        assert_contains(&t.run(&format!("{noun} get --name mine -o yaml")), &format!("kind: {kind}\n"));
        assert_eq!(t.json(&format!("{noun} get --name mine"))["apiVersion"], "scission.io/v1");
        t.run(&format!("{noun} delete --name mine"));
        t.fail(&format!("{noun} get --name mine"), "there is no");
        t.fail(&format!("{noun} delete --name mine"), "there is no");
        t.run(&format!("{noun} delete --name mine --ignorenotfound"));
    }
}

#[test]
fn test_sends_what_it_is_given_and_never_the_token() {
    let t = Tenant::new();
    let echo = "module.exports = ({ request: r }) => ({ status: Number(r.query.status ?? 200), body: [r.method, r.url, r.get('authorization'), r.body].join('|') });";
    t.deploy("echo", echo, "");
    assert_eq!(t.run("fn test --name echo"), "GET|/||");
    let line = "fn test --name echo --method put --subpath a/b -q x=1&2 -H 'Authorization: mine' -H Content-Type:text/plain -b hi";
    assert_eq!(t.run(line), "PUT|/a/b?x=1%262|mine|hi");
    assert_eq!(t.attempt("fn test --name echo -q status=418").failed_with("418").stdout, "GET|/?status=418||");
}

#[test]
fn fault_27_a_logged_line_shows_at_once_and_outlives_its_instance() {
    let t = Tenant::new();
    t.deploy(
        "f",
        "module.exports = ({ request }) => { console.log('saw', request.query, '\\x1b[2J'); return { status: 200 }; }",
        "--onceonly",
    );
    let following = Running::start(&mut t.command("fn log --name f --follow"), &t.path("follow.log"));
    let id = t.get("/f?n=1").header("x-fission-request-id").to_owned();
    t.get("/f?n=2");
    assert_contains(
        &t.run("fn log --name f"),
        &format!("[{id}] saw [Object: null prototype] {{ n: '1' }} \\u{{1b}}[2J\n"),
    );
    assert_eq!(t.run(&format!("fn logs --name f --request-id {id}")).lines().count(), 1);
    assert_contains(&t.run("fn log --name f --recordcount 1"), "'2'");
    eventually("it is followed", || following.output().lines().count() == 2);
}

#[test]
fn fault_28_namespaces_keep_the_same_name_apart() {
    let one = Tenant::new();
    let other = one.neighbour();
    one.deploy("hello", &answering("one"), "");
    other.deploy("hello", &answering("other"), "");
    assert_eq!((one.get("/hello").ok(), other.get("/hello").ok()), ("one".into(), "other".into()));
    assert_eq!(one.names("fn"), ["hello"]);
    assert_eq!(one.run(&format!("fn test --name hello -n {}", other.namespace)), "other");
}

#[test]
fn every_boolean_flag_takes_a_value() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = ({ request }) => ({ status: 200, body: request.body })", "--spec=false --yolo=1");
    assert_eq!(t.json("fn get --name f")["spec"]["onceOnly"], true);
    assert_eq!(t.run("fn test --name f -H Content-Type:text/plain -b --force=true"), "--force=true");
    assert!(t.run("fn list -A=false").starts_with("NAME "));
    t.run("fn delete --name absent --ignorenotfound=True");
    t.fail("fn delete --name absent --ignorenotfound --ignorenotfound=false", "there is no");
}

#[test]
fn ignored_files_and_local_interpreters_are_not_uploaded() {
    let t = Tenant::new();
    t.write(".scissionignore", "\u{feff}# ours\r\n*.log\r\n/app/build/\r\n")
        .write("app/.scissionignore", "!keep.log\n/notes");
    for file in ["a.log", "keep.log", "notes", "lib/notes", "lib/b.log", "build/out.js", ".venv/pyvenv.cfg", ".env"] {
        t.write(&format!("app/{file}"), "");
    }
    t.write("app/index.js", HELLO).write("app/node_modules/word/index.js", "");
    std::os::unix::fs::symlink("/usr/bin/python", t.path("app/.venv/python")).unwrap();
    let files_of = |package: &str| {
        let source = t.attempt(&format!("pkg getsrc --name {package}")).bytes;
        scission_archive::list(std::io::Cursor::new(source)).unwrap()
    };
    t.run("spec init");
    t.run("pkg create --name drafted --source-files app --spec");
    for (package, line) in [
        ("directory", "fn create --pkg directory --source-files app"),
        ("glob", "pkg create --name glob --src 'app/*'"),
        ("drafted", "spec apply"),
    ] {
        assert_contains(&t.attempt(line).succeeded().stderr, "warning: .env is uploaded");
        assert_eq!(files_of(package), [".env", "index.js", "keep.log", "lib/notes", "node_modules/word/index.js"]);
    }
    t.run("pkg create --name named --source-files app/build");
    assert_eq!(files_of("named"), ["out.js"]);
    t.write("app/.scissionignore", "a\n[z-a]").fail("fn update --source-files app", ".scissionignore: line 2");
}

//! Installing from an index of made-up wheels.

use serde_json::json;
use sha2::{Digest, Sha512};

use crate::support::{
    HELLO, Server, Tenant, assert_contains,
    python::{Index, sha256, wheel},
    registry::{Fault, Registry},
};

const UPDATE: &str = "fn update --name app --source-files app";
const SHOW: &str = "import importlib.metadata, importlib.util
def main():
    return ' '.join(importlib.import_module(name).LABEL for name in 'abcde' if importlib.util.find_spec(name))";

fn start() -> (Index, Tenant) {
    let index = Index::in_json();
    let t = Tenant::on(Server::start_with("", vec![("PIP_INDEX_URL", index.server.url.clone())]));
    t.write("app/main.py", SHOW).publish("app", "--source-files app");
    (index, t)
}

/// Returns what was printed.
#[track_caller]
fn assert_installs(t: &Tenant, requirements: impl AsRef<[u8]>, expected: &str) -> String {
    let printed = t.write("app/requirements.txt", requirements).attempt(UPDATE).succeeded().stderr;
    assert_eq!(t.get("/app").ok(), expected, "{printed}");
    printed
}

#[track_caller]
fn assert_refused(t: &Tenant, requirements: &str, parts: &[&str]) {
    let printed = t.write("app/requirements.txt", requirements).fail(UPDATE, "");
    parts.iter().for_each(|part| assert_contains(&printed, part));
}

#[test]
fn requirements_files_as_pip_reads_them() {
    let (index, t) = start();
    for stem in ["a-1.0", "b-1.0", "b-2.0", "c-1.0", "c-2.0", "d-1.0", "a-3.0rc1"] {
        index.publish(stem, "");
    }
    index.publish("a-2.0", "Requires-Dist: d; extra == 'more'\nRequires-Dist: nowhere; python_version < '3'");
    index.publish("d-2.0", "Requires-Python: <3");
    index.add("d-3.0-py3-none-any.whl", wheel("d-3.0", "", &[]), true);
    t.write("app/more/base.txt", "-c ../limits.txt\nb ~= 1.0").write("app/limits.txt", "c<2\nunused==1");
    let text = "# Mine\r\nA[More] \\\r\n  >=1  # why\r\n\r\n-r more/base.txt\r\nc\r\npywin32; os_name == 'nt'\r\n--index-url https://me:secret@ignored.invalid\r\n";
    let printed = assert_installs(&t, text, "a-2.0 b-1.0 c-1.0 d-1.0");
    assert_contains(&printed, "Installed a==2.0 b==1.0 c==1.0 d==1.0");
    assert!(printed.contains("--index-url is ignored") && !printed.contains("secret"), "{printed}");

    let utf16: Vec<u8> = "\u{feff}a==1.0\r\nd==3.0\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_installs(&t, utf16, "a-1.0 d-3.0");
    t.write("app/wheels/e-1.0-py3-none-any.whl", wheel("e-1.0", "Requires-Dist: b", &[]));
    assert_installs(&t, "./wheels/e-1.0-py3-none-any.whl", "b-2.0 e-1.0");
    t.write("app/wheels/c-5.0-py3-none-any.whl", wheel("c-5.0", "", &[]));
    assert_installs(&t, "--no-index --find-links=wheels\nc", "c-5.0");
}

#[test]
fn the_resolver_backtracks_and_names_a_conflict() {
    let (index, t) = start();
    for (stem, needs) in [("a-2.0", "c>=2"), ("a-1.0", "c"), ("b-1.0", "c<2"), ("c-1.0", "six"), ("c-2.0", "six")] {
        index.publish(stem, &format!("Requires-Dist: {needs}"));
    }
    assert_contains(&assert_installs(&t, "a\nb", "a-1.0 b-1.0 c-1.0"), "Already there: six==");
    assert_refused(&t, "a==2.0\nb", &["the versions asked of c conflict", "a 2.0 needs c>=2", "b 1.0 needs c<2"]);
}

#[test]
fn what_cannot_be_installed_is_named_with_the_way_out() {
    let (index, t) = start();
    index.publish("a-1.0", "Requires-Dist: nowhere");
    index.add("old-1.0.tar.gz", b"an sdist".into(), false);
    assert_refused(&t, "\na", &["requirements.txt:2:1", "there is no package nowhere in", "a 1.0 needs nowhere"]);
    assert_refused(&t, "a>5", &["a has no version that matches >5; the newest is 1.0"]);
    assert_refused(&t, "old", &["old-1.0.tar.gz is not a usable sdist"]);
    assert_refused(&t, "git+https://git.invalid/a.git", &["builds install only from the operator's index"]);
    assert_refused(&t, "a = 1", &["this is not a requirement"]);
    assert_refused(&t, "-r requirements.txt", &["includes itself"]);
    assert_refused(&t, "-r ../elsewhere.txt", &["is not in the package"]);
    index.add("b-1.0-py3-none-any.whl", wheel("b-1.0", "", &[("../../out.py", "")]), false);
    assert_refused(&t, "b", &["leads out of it"]);
}

#[test]
fn native_code_is_left_out_and_the_load_check_decides() {
    let (index, t) = start();
    let native = |stem: &str, module: &str| {
        let name = &stem[..1];
        let files = [
            (&*format!("{name}/_fast.cpython-314-x86_64-linux-gnu.so"), "ELF"),
            (&format!("{name}/_fast/types.pyi"), ""),
            (&format!("{name}/__init__.py"), module),
        ];
        index.add(&format!("{stem}-cp314-cp314-manylinux_2_28_x86_64.whl"), wheel(stem, "", &files), false);
    };
    native("a-1.0", "try:\n    from ._fast import LABEL\nexcept ImportError:\n    LABEL = 'plain'");
    native("b-1.0", "from . import _fast");
    assert_contains(&assert_installs(&t, "a", "plain"), "Left out the native code of a 1.0");
    t.write("app/main.py", "import b");
    assert_refused(&t, "b", &["main.py:1:1: error: b 1.0 needs native code (b._fast)", "container environment"]);
}

#[test]
fn hashes_are_checked() {
    let (index, t) = start();
    let (a, b) = (index.publish("a-1.0", "Requires-Dist: b"), index.publish("b-1.0", ""));
    let wrong = sha256(b"other");
    assert_refused(&t, &format!("a==1.0 --hash=sha256:{wrong}"), &["no wheel of a==1.0 has any of the hashes given"]);
    assert_refused(&t, &format!("a==1.0 --hash=sha256:{a}"), &["b==1.0 has no --hash"]);
    let locked =
        format!("a==1.0 \\\n  --hash=sha256:{wrong} \\\n  --hash=sha256:{a}\n  # via me\nb==1.0 --hash=sha256:{b}");
    index.server.inject("/files/b-1.0-py3-none-any.whl", &[Fault::WrongBytes]);
    assert_refused(&t, &locked, &["b-1.0-py3-none-any.whl fails its hash check"]);
    assert_installs(&t, locked, "a-1.0 b-1.0");
}

#[test]
fn every_hash_that_pip_knows_is_checked() {
    let (index, t) = start();
    let (name, content) = ("a-1.0-py3-none-any.whl", wheel("a-1.0", "", &[]));
    let sha512: String = Sha512::digest(&content).iter().map(|byte| format!("{byte:02X}")).collect();
    index.add(name, content, false);
    assert_refused(&t, "a==1.0 --hash=md5:00", &["with one of sha256, sha384, sha512"]);
    assert_refused(&t, "a==1.0 --hash=sha512:00", &["no wheel of a==1.0 has any of the hashes given"]);
    assert_refused(&t, "--require-hashes\na==1.0", &["a==1.0 has no --hash"]);
    assert_installs(&t, format!("a==1.0 --hash=sha512:{sha512}"), "a-1.0");

    let link = |fragment: &str| format!("<a href='/files/{name}#{fragment}'>a</a>");
    let listed =
        json!({ "files": [{ "filename": name, "url": format!("/files/{name}"), "hashes": { "sha384": "00" } }] });
    for listing in [link("sha512=00"), link("egg=a&md5=00"), link("sha1=00"), listed.to_string()] {
        index.server.serve("/a/", listing.into());
        assert_refused(&t, "a", &["fails its hash check"]);
    }
    index.server.serve("/a/", link(&format!("sha512={sha512}")).into());
    assert_installs(&t, "a", "a-1.0");
}

#[test]
fn a_version_with_invalid_metadata_is_skipped_and_ignored_settings_are_named() {
    let (index, t) = start();
    index.publish("a-1.0", "");
    index.publish("a-2.0", "Requires-Dist: b (>=5.1.*)");
    let printed = assert_installs(&t, "--no-binary :all:\na", "a-1.0");
    assert_contains(&printed, "a 2.0 is skipped, as it has the invalid requirement 'b (>=5.1.*)'");
    assert_contains(&printed, "--no-binary is ignored");
    assert_refused(&t, "a==2.0", &["have invalid metadata"]);
    assert_refused(&t, "a --hsah=sha256:00", &["--hsah is not an option"]);

    std::fs::remove_file(t.path("app/requirements.txt")).unwrap();
    let project =
        "[project]\nrequires-python = '<3.12'\ndependencies = ['a']\n[tool.uv.sources]\na = { path = '../a' }";
    let printed = t.write("app/pyproject.toml", project).write("app/uv.lock", "").attempt(UPDATE).succeeded().stderr;
    for part in
        ["uv.lock: warning: this lockfile is not followed", "tool.uv.sources is ignored", "requires-python is <3.12"]
    {
        assert_contains(&printed, part);
    }
}

#[test]
fn files_beside_the_index_are_read_with_its_credentials() {
    let server = Registry::start();
    let settings = tempfile::NamedTempFile::new().unwrap();
    let registries = json!([{ "kind": "pypi", "url": format!("{}team/simple/", server.url), "token": "secret" }]);
    std::fs::write(&settings, json!({ "registries": registries }).to_string()).unwrap();
    let t = Tenant::on(Server::start(&format!("--registries {}", settings.path().display())));
    let [a, b] = ["a-1.0", "b-1.0"].map(|stem| {
        let name = format!("{stem}-py3-none-any.whl");
        server.serve(&format!("/team/+f/{name}"), wheel(stem, "", &[]));
        name
    });
    server.serve("/team/simple/a/", format!("<a href='../../+f/{a}' data-core-metadata='true'>a</a>").into());
    let listing = json!({ "files": [{ "filename": b, "url": format!("{}team/+f/{b}", server.url) }] });
    server.serve("/team/simple/b/", listing.to_string().into());
    t.write("app/main.py", SHOW).write("app/requirements.txt", "a\nb").publish("app", "--source-files app");
    assert_eq!(t.get("/app").ok(), "a-1.0 b-1.0");
    assert!(server.take_requests().iter().all(|asked| asked.authorization == "Bearer secret"));
}

#[test]
fn faults_are_tried_again_and_a_change_of_code_fetches_nothing() {
    let (index, t) = start();
    index.publish("a-1.0", "");
    index.server.inject("/a/", &vec![Fault::Status(503); 4]);
    assert_refused(&t, "a", &["cannot get a", "the index answered 503 (tried 4 times)"]);
    index.server.inject("/a/", &[Fault::Status(429)]);
    index.server.inject("/files/a-1.0-py3-none-any.whl", &[Fault::Cut]);
    assert_installs(&t, "a", "a-1.0");

    index.server.take_requests();
    assert_installs(t.write("app/main.py", format!("{SHOW} + '!'")), "a", "a-1.0!");
    assert!(index.server.take_requests().is_empty());
}

#[test]
fn a_pin_wins_over_what_was_imported_ahead_of_time() {
    let (index, t) = start();
    let signer = "class BadSignature(Exception): pass\nURLSafeTimedSerializer = None\nLABEL = 'pinned'";
    for (stem, module) in [("itsdangerous-9.0", signer), ("werkzeug-0.1", "")] {
        let path = format!("{}/__init__.py", stem.split('-').next().unwrap());
        index.add(&format!("{stem}-py3-none-any.whl"), wheel(stem, "", &[(&path, module)]), false);
    }
    t.write(
        "app/main.py",
        "import flask, itsdangerous\ndef main(): return f'{itsdangerous.LABEL} {flask.request.method}'",
    );
    assert_installs(&t, "itsdangerous==9.0", "pinned GET");

    // Flask cannot be imported with this Werkzeug, and this six cannot be imported at all.
    index.add("six-0.1-py3-none-any.whl", wheel("six-0.1", "", &[("six/__init__.py", "import imp")]), false);
    t.write("app/main.py", "import flask, six\ndef main(): return f'{six.PY3} {flask.request.method}'");
    let printed = assert_installs(&t, "werkzeug==0.1\nsix==0.1", "True GET");
    for part in ["werkzeug==0.1 cannot be imported", "No module named 'imp'", "gets the preinstalled six=="] {
        assert_contains(&printed, part);
    }

    // As with six 1.15, the package imports but `six.moves` does not.
    index.add("six-0.2-py3-none-any.whl", wheel("six-0.2", "", &[("six/__init__.py", "moves = None")]), false);
    assert_contains(&assert_installs(&t, "six==0.2", "True GET"), "No module named 'six.moves'");
}

#[test]
fn a_server_without_the_bundle_says_how_to_get_it() {
    let t = Tenant::on(Server::start_with("", vec![("SCISSION_BUNDLES", String::new())]));
    t.write("app/tool.py", "def main(): pass").fail("fn create --code app/tool.py", "run `cargo xtask bundle python`");
    t.fail("env create --name mine --image fission/python-env", "run `cargo xtask bundle python`");
    let printed = t.write("app/index.js", HELLO).attempt("fn create --source-files app").succeeded().stderr;
    assert_contains(&printed, "give --env python");
}

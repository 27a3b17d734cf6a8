//! Python projects as their tools leave them: lockfiles, layouts and sdists. The lockfiles were made by the real tools,
//! and the index always has later versions that the ranges would allow.

use std::fs;

use crate::support::{
    Server, Tenant, assert_contains,
    python::{Index, sha256},
    registry::{Fault, tarball},
    repository,
};

const UPDATE: &str = "fn update --name app --source-files app";
const SHOW: &str = "import importlib.util
NAMES = 'codec devtool forked one spare speedup two web winonly'.split()
def main():
    return ' '.join(importlib.import_module(name).LABEL for name in NAMES if importlib.util.find_spec(name))";
const WEB: &str =
    "Requires-Dist: codec\nRequires-Dist: speedup; extra == 'fast'\nRequires-Dist: winonly; sys_platform == 'win32'";
const LOCKED: &str = "codec-1.0 forked-2.0 speedup-1.0 web-1.0";
const NEWEST: &str = "codec-2.0 forked-2.5 speedup-2.0 web-1.5";
/// Answers with the name that its module was imported by.
const APP: &str = "def app(environ, start):\n    start('200 OK', [])\n    return [__name__.encode()]\n";

fn start(index: &Index) -> Tenant {
    let t = Tenant::on(Server::start_with("", vec![("PIP_INDEX_URL", index.server.url.clone())]));
    t.write("app/main.py", SHOW).publish("app", "--source-files app");
    t
}

/// Returns a function that reads a file of tests/python/projects, and fills each `<NAME-VERSION>` with its hash.
fn publish(index: &Index) -> impl Fn(&str) -> String + use<> {
    let stems = "codec-1.0 codec-2.0 devtool-1.0 forked-1.0 forked-2.0 forked-2.5 forked-3.0 spare-1.0 speedup-1.0 \
                 speedup-2.0 web-1.0 web-1.5 winonly-1.0";
    let hashes: Vec<(&str, String)> = stems
        .split(' ')
        .map(|stem| (stem, index.publish(stem, if stem.starts_with("web") { WEB } else { "" })))
        .collect();
    move |file| {
        let text = fs::read_to_string(repository().join("tests/python/projects").join(file)).unwrap();
        hashes.iter().fold(text, |text, (stem, hash)| text.replace(&format!("<{stem}>"), hash))
    }
}

/// Returns what was printed.
#[track_caller]
fn assert_answers(t: &Tenant, expected: &str) -> String {
    let printed = t.attempt(UPDATE).succeeded().stderr;
    assert_eq!(t.get("/app").ok(), expected, "{printed}");
    printed
}

/// `change` replaces a part of the manifest, so that it rules out the locked version of `forked`.
#[track_caller]
fn assert_follows(t: &Tenant, read: impl Fn(&str) -> String, tool: &str, files: [&str; 2], change: [&str; 2]) {
    let [manifest, lockfile] = files.map(|file| read(&format!("{tool}/{file}")));
    let [manifest_path, lockfile_path] = files.map(|file| format!("app/{file}"));
    assert_answers(t.write(&manifest_path, &manifest), NEWEST);

    let from_windows = format!("\u{feff}{}", lockfile.replace('\n', "\r\n"));
    let printed = assert_answers(t.write(&lockfile_path, from_windows), LOCKED);
    assert!(!printed.contains("warning"), "{printed}");

    t.write(&lockfile_path, lockfile.replace("sha256:", &format!("sha256:{}", sha256(b"other"))));
    let main = fs::read_to_string(t.path("app/main.py")).unwrap();
    t.write("app/main.py", format!("import web\n{main}")).fail(UPDATE, "has any of the hashes given");

    t.write("app/main.py", main).write(&lockfile_path, lockfile.replace("1.0\"", "1.1\""));
    assert_contains(&assert_answers(t, NEWEST), "has no version that matches ==1.1");

    t.write(&lockfile_path, lockfile).write(&manifest_path, manifest.replace(change[0], change[1]));
    assert_contains(&assert_answers(t, NEWEST), "this lockfile is not followed: it is out of date");
}

#[test]
fn uv_is_followed_through_its_workspace() {
    let index = Index::in_json();
    let (read, t) = (publish(&index), start(&index));
    let checks =
        "import importlib.metadata as m, core, shop\nassert [m.version('shop'), m.version('core')] == ['0.3.0', '1.2']";
    t.write("app/main.py", format!("{checks}\n{SHOW}"))
        .write("app/src/shop/__init__.py", "")
        .write("app/packages/core/src/core/__init__.py", "")
        .write("app/packages/core/pyproject.toml", read("uv/packages/core/pyproject.toml"));
    assert_follows(&t, read, "uv", ["pyproject.toml", "uv.lock"], [">=2,<3", ">=2.1,<3"]);

    t.write("app/requirements.txt", "-e ./packages/core\ncodec==1.0");
    assert_contains(&assert_answers(&t, "codec-1.0"), "Following requirements.txt, and not uv.lock");
}

#[test]
fn poetry_is_followed() {
    let index = Index::in_json();
    let (read, t) = (publish(&index), start(&index));
    assert_follows(&t, &read, "poetry", ["pyproject.toml", "poetry.lock"], ["^2.0", "^2.1"]);
    t.write("app/pyproject.toml", read("poetry/pyproject.toml"));
    assert_answers(t.write("app/poetry.lock", read("poetry/version-1.lock")), LOCKED);

    fs::remove_file(t.path("app/poetry.lock")).unwrap();
    t.write("app/pyproject.toml", "[tool.poetry.dependencies]\ncodec = '^1 || ^7'\nforked = '^2 || ^1'");
    assert_answers(&t, "codec-1.0 forked-2.5");

    // A package that cannot be had fails the build only if the code imports something that is missing.
    t.write("app/deploy.py", "import nowhere");
    t.write("app/pyproject.toml", "[tool.poetry.dependencies]\nnowhere = '^1'");
    assert_contains(&assert_answers(&t, ""), "No dependency is installed");
    assert_answers(t.write("app/requirements.txt", "-e .\ncodec"), "codec-2.0");
    t.write("app/main.py", "import nowhere").fail(UPDATE, "pyproject.toml:2:1: error: there is no package nowhere");
}

#[test]
fn pipenv_is_followed() {
    let index = Index::in_json();
    let (read, t) = (publish(&index), start(&index));
    assert_follows(&t, read, "pipenv", ["Pipfile", "Pipfile.lock"], ["~=2.0", "~=2.1"]);
}

#[test]
fn a_project_that_needs_no_download_builds_while_the_index_fails() {
    let index = Index::in_json();
    let (_, t) = (publish(&index), start(&index));
    let refusals = vec![Fault::Status(403); 2];
    index.server.inject("/files/spare-1.0-py3-none-any.whl", &refusals);
    t.write("app/Pipfile", "[packages]\ncodec = '*'\nspare = '*'");
    assert_contains(&assert_answers(&t, ""), "No dependency is installed");

    index.server.inject("/six/", &refusals);
    let lockfile = "[[package]]\nname = 'six'\nversion = '1.0'";
    t.write("app/pyproject.toml", "[project]\ndependencies = ['six']").write("app/poetry.lock", lockfile);
    assert_contains(&assert_answers(&t, ""), "What is already installed meets pyproject.toml");
}

#[test]
fn the_entry_points_of_ordinary_projects_are_found() {
    let t = Tenant::new();
    let script = "def main():\n    print('hello')\nif __name__ == '__main__':\n    main()\n";
    let manage = format!("import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.settings.live')\n{script}");
    let wsgi = format!("{APP}application = app");
    let (beside_script, in_src) = (format!("{APP}{script}"), format!("import shop.util\n{APP}"));
    let factory = "def create_app():\n    from .views import app\n    return app";
    let projects: [(&str, &[(&str, &str)]); 6] = [
        ("main", &[("main.py", &beside_script), ("util.py", "")]),
        ("app.main", &[("app/__init__.py", ""), ("app/main.py", APP), ("tests/app.py", APP)]),
        ("shop.main", &[("src/shop/__init__.py", ""), ("src/shop/main.py", &in_src), ("src/shop/util.py", "")]),
        ("site_.wsgi", &[("manage.py", &manage), ("site_/__init__.py", ""), ("site_/wsgi.py", &wsgi)]),
        ("api.web", &[("pyproject.toml", "[tool.fastapi]\nentrypoint = 'api.web:app'"), ("api/web.py", APP)]),
        ("blog.views", &[("blog/__init__.py", factory), ("blog/views.py", APP)]),
    ];
    for (number, (module, files)) in projects.into_iter().enumerate() {
        for (path, content) in files {
            t.write(&format!("p{number}/{path}"), content);
        }
        t.publish(&format!("p{number}"), &format!("--source-files p{number}"));
        assert_eq!(t.get(&format!("/p{number}")).ok(), module);
    }
    for (name, entry_point, module) in [("p2", "shop.main:app", "shop.main"), ("p3", "site_.wsgi", "site_.wsgi")] {
        t.run(&format!("fn update --name {name} --entrypoint {entry_point}"));
        assert_eq!(t.get(&format!("/{name}")).ok(), module);
    }
    t.write("two/a/main.py", APP).write("two/b/app.py", APP);
    t.fail("fn create --name two --source-files two", "choose one with --entrypoint: a/main.py:app, b/app.py:app");
}

#[test]
fn an_sdist_is_built_once_and_apart_from_the_builder() {
    let index = Index::in_json();
    let (read, t) = (publish(&index), start(&index));
    let project = "[build-system]\nrequires = []\nbuild-backend = 'meddler'\nbackend-path = ['.']";
    for name in ["one", "two"] {
        let settings = format!("{name} {}", index.server.url);
        let sdist =
            tarball(&[("pyproject.toml", project), ("meddler.py", &read("meddler.py")), ("settings", &settings)]);
        index.add(&format!("{name}-1.0.tar.gz"), sdist, false);
    }
    // The newest version that has a wheel wins.
    index.add("codec-3.0.tar.gz", b"not an sdist".into(), false);
    t.write("app/requirements.txt", "one\ntwo\ncodec");
    assert_contains(&assert_answers(&t, "codec-2.0 one two"), "Building one-1.0.tar.gz");
    let printed = assert_answers(t.write("app/requirements.txt", "one"), "one");
    assert!(!printed.contains("Building one"), "{printed}");

    t.write("app/requirements.txt", "--only-binary :all:\none").fail(UPDATE, "which --only-binary forbids");
    t.write("app/requirements.txt", "codec==3.0").fail(UPDATE, "codec-3.0.tar.gz is not a usable sdist");
}

#[test]
fn setuptools_builds_without_a_compiler() {
    let index = Index::of_real_wheels("127.0.0.1");
    let t = start(&index);
    for (name, is_optional) in [("one", "True"), ("two", "False")] {
        let setup = format!(
            "from setuptools import Extension, setup
setup(name='{name}', version='1.0', py_modules=['{name}'], ext_modules=[Extension('_fast', ['fast.c'], optional={is_optional})])"
        );
        let sdist = tarball(&[("setup.py", &setup), (&format!("{name}.py"), "LABEL = 'plain'"), ("fast.c", "")]);
        index.add(&format!("{name}-1.0.tar.gz"), sdist, false);
    }
    assert_answers(t.write("app/requirements.txt", "one"), "plain");
    t.write("app/requirements.txt", "two").fail(UPDATE, "two-1.0.tar.gz could not be built: it needs a compiler");
}

#[test]
#[ignore = "slow: each backend is compiled to bytecode"]
fn the_other_usual_backends_build() {
    let index = Index::of_real_wheels("127.0.0.1");
    let t = start(&index);
    let backends = [
        ("flit_core", "flit_core.buildapi"),
        ("hatchling", "hatchling.build"),
        ("pdm-backend", "pdm.backend"),
        ("poetry-core", "poetry.core.masonry.api"),
    ];
    for (version, (package, backend)) in backends.into_iter().enumerate() {
        let project = format!(
            "[project]\nname = 'one'\nversion = '{version}'\ndescription = ''
[build-system]\nrequires = ['{package}']\nbuild-backend = '{backend}'"
        );
        let sdist = tarball(&[("pyproject.toml", &project), ("one/__init__.py", &format!("LABEL = '{package}'"))]);
        index.add(&format!("one-{version}.tar.gz"), sdist, false);
        assert_answers(t.write("app/requirements.txt", format!("one=={version}")), package);
    }
}

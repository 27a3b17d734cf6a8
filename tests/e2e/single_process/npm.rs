//! Installing from a registry of made-up packages.

use std::{fs::File, io::read_to_string};

use serde_json::{Value, json};

use crate::support::{
    Loopback, Server, Tenant, assert_contains,
    registry::{Fault, Registry, tarball},
    request, respond,
};

const SHOW: &str = "const { dependencies } = require('./package.json');
module.exports = async () => ({ status: 200, body: Object.keys(dependencies).map((name) => require(name)).join(' ') });";
pub const CREATE: &str = "fn create --name app --url /@/app --source-files app";
pub const UPDATE: &str = "fn update --name app --source-files app";

pub fn start() -> (Registry, Tenant) {
    let registry = Registry::start();
    let tenant = Tenant::on(Server::start(&format!("--registry npm={}", registry.url)));
    (registry, tenant)
}

pub fn write_app(t: &Tenant, manifest: Value) -> &Tenant {
    t.write("app/index.js", SHOW).write("app/package.json", format!("{manifest:#}"))
}

fn depend(t: &Tenant, dependencies: Value) -> &Tenant {
    write_app(t, json!({ "dependencies": dependencies }))
}

fn lock(t: &Tenant, version: u8, packages: Value) {
    t.write("app/package-lock.json", json!({ "lockfileVersion": version, "packages": packages }).to_string());
}

/// Returns what was printed.
#[track_caller]
pub fn assert_answers(t: &Tenant, line: &str, expected: &str) -> String {
    let printed = t.attempt(line).succeeded().stderr;
    assert_eq!(t.get("/app").ok(), expected, "{printed}");
    printed
}

#[test]
fn ranges_tags_aliases_and_scopes() {
    let (registry, t) = start();
    for label in
        ["a@1.0.0", "a@1.2.0", "a@1.3.0-beta.1", "a@2.0.0", "@s/b@1.0.0", "@s/b@3.0.0", "@s/b@2.0.0", "c@1.0.0"]
    {
        registry.publish(label, json!({}), &[]);
    }
    registry.publish("c@1.1.0", json!({ "deprecated": "broken" }), &[]);
    registry.tag("a", "next", "1.3.0-beta.1");
    let dependencies = json!({ "a": "^1.0.0", "@s/b": ">=1", "c": "1.x", "beta": "npm:a@next", "old": "npm:@s/b@<2 || 9", "any": "npm:a" });
    let expected = "a@1.2.0 @s/b@2.0.0 c@1.0.0 a@1.3.0-beta.1 @s/b@1.0.0 a@2.0.0";
    assert_contains(&assert_answers(depend(&t, dependencies), CREATE, expected), "Installed 6 packages (6 downloaded)");
}

#[test]
fn conflicting_versions_nest_and_the_choices_are_recorded() {
    let (registry, t) = start();
    registry.publish_all(&[
        ("shared@1.0.0", json!({})),
        ("shared@2.0.0", json!({})),
        ("old@1.0.0", json!({ "shared": "1", "deep": "1" })),
        ("deep@1.0.0", json!({ "shared": "2" })),
    ]);
    let expected = "old@1.0.0[shared@1.0.0,deep@1.0.0[shared@2.0.0]] shared@2.0.0";
    assert_answers(depend(&t, json!({ "old": "1", "shared": "*" })), CREATE, expected);

    t.run(&format!("pkg getdeploy --name {} --output built.zip", t.package_of("app")));
    let mut built = zip::ZipArchive::new(File::open(t.path("built.zip")).unwrap()).unwrap();
    let recorded = read_to_string(built.by_name("package-lock.json").unwrap()).unwrap();
    assert_contains(&recorded, "node_modules/old/node_modules/shared");

    // The record is a lockfile, which holds even for a namespace that has cached nothing.
    registry.publish("shared@2.1.0", json!({}), &[]);
    let other = t.neighbour();
    assert_answers(
        depend(&other, json!({ "old": "1", "shared": "*" })).write("app/package-lock.json", recorded),
        CREATE,
        expected,
    );
}

#[test]
fn versions_that_need_each_other_in_a_ring_end() {
    let (registry, t) = start();
    for (label, needs) in [
        ("a@1.0.0", json!({ "b": "1" })),
        ("b@1.0.0", json!({ "a": "2" })),
        ("a@2.0.0", json!({ "b": "2" })),
        ("b@2.0.0", json!({ "a": "1" })),
    ] {
        registry.publish(label, json!({ "dependencies": needs }), &[("index.js", "module.exports = 'ring'")]);
    }
    assert_answers(depend(&t, json!({ "a": "1" })), CREATE, "ring");
}

#[test]
fn peers_are_shared_or_installed() {
    let (registry, t) = start();
    registry.publish_all(&[("host@1.0.0", json!({})), ("host@2.0.0", json!({})), ("other@1.0.0", json!({}))]);
    registry.publish("plugin@1.0.0", json!({ "peerDependencies": { "host": "*", "other": "1" } }), &[]);
    registry.publish("picky@1.0.0", json!({ "peerDependencies": { "host": "1" } }), &[]);
    registry.publish_all(&[("legacy@1.0.0", json!({ "plugin": "1", "host": "1" }))]);
    let relaxed =
        json!({ "peerDependencies": { "absent": "1" }, "peerDependenciesMeta": { "absent": { "optional": true } } });
    registry.publish("relaxed@1.0.0", relaxed, &[("index.js", "module.exports = 'relaxed'")]);

    let expected =
        "host@2.0.0 legacy@1.0.0[plugin@1.0.0[host@1.0.0,other@1.0.0],host@1.0.0] picky@1.0.0[host@2.0.0] relaxed";
    let printed = assert_answers(
        depend(&t, json!({ "host": "2", "legacy": "1", "picky": "1", "relaxed": "1" })),
        CREATE,
        expected,
    );
    assert_contains(&printed, "picky@1.0.0 asks for host@1 as a peer, and gets host@2.0.0");
}

#[test]
fn optional_and_development_dependencies_and_scripts_are_passed_over() {
    let (registry, t) = start();
    registry.publish("mac@1.0.0", json!({ "os": ["darwin"] }), &[]);
    registry.publish("extra@1.0.0", json!({}), &[]);
    let manifest = json!({ "optionalDependencies": { "mac": "1", "gone": "1", "extra": "1" }, "scripts": { "postinstall": "exit 1" } });
    let index = "module.exports = ['mac', 'gone', 'extra'].map((name) => { try { return require(name) } catch { return '-' } })";
    registry.publish("a@1.0.0", manifest, &[("index.js", index), ("../../escaped.js", "")]);
    write_app(&t, json!({ "dependencies": { "a": "1" }, "devDependencies": { "unknown": "1" } }));
    assert_contains(&assert_answers(&t, CREATE, "-,-,extra@1.0.0"), "Skipped the install scripts of a@1.0.0");
}

#[test]
fn no_failure_of_an_optional_dependency_fails_the_build() {
    let (registry, t) = start();
    let names = ["unlisted", "forbidden", "tampered", "needy", "fine"];
    for name in names {
        registry.publish(&format!("{name}@1.0.0"), json!({}), &[]);
    }
    registry.publish("needy@1.0.0", json!({ "dependencies": { "forbidden": "1" } }), &[("index.js", "")]);
    registry.inject("/unlisted", &[Fault::Status(403)]);
    registry.inject("/forbidden/-/forbidden-1.0.0.tgz", &[Fault::Status(403)]);
    registry.inject("/tampered/-/tampered-1.0.0.tgz", &[Fault::WrongBytes, Fault::WrongBytes]);
    let optional = json!({ "unlisted": "1", "forbidden": "1", "tampered": "1", "needy": "1", "fine": "1" });
    let index = format!(
        "module.exports = () => ({{ status: 200, body: {names:?}.filter((name) => require('fs').existsSync('node_modules/' + name)).join() }})"
    );
    write_app(&t, json!({ "optionalDependencies": optional })).write("app/index.js", &index);
    assert_contains(&assert_answers(&t, CREATE, "fine"), "the registry answered 403");
    assert_answers(t.write("app/index.js", format!("{index};")), UPDATE, &names.join(","));
}

#[test]
fn settings_that_a_build_does_not_follow_are_named() {
    let (registry, t) = start();
    registry.publish_all(&[("a@1.0.0", json!({}))]);
    let manifest = json!({
        "dependencies": { "a": "1" },
        "resolutions": { "b": "1" },
        "engines": { "node": ">=24" },
        "workspaces": ["{apps,libs}/*"],
        "scripts": { "postinstall": "patch-package" },
    });
    write_app(&t, manifest).write("app/bun.lock", "").write("app/.npmrc", "fund=false\nomit=optional");
    let printed = assert_answers(&t, CREATE, "a@1.0.0");
    for part in [
        "resolutions is ignored",
        "engines.node is >=24",
        "pattern {apps,libs}/* is ignored",
        "package.json: warning: the install scripts are skipped",
        "bun.lock: warning: this lockfile is not read",
        ".npmrc: warning: this file is not read",
    ] {
        assert_contains(&printed, part);
    }
    depend(&t, json!({ "a": "workspace:*" })).fail(UPDATE, "a is workspace:*, but it is not among");
}

#[test]
fn a_tarball_beside_the_registry_is_read_only_if_the_listing_links_to_it() {
    let registry = Registry::start();
    let url = registry.url.replace("//", "//me:secret@");
    let t = Tenant::on(Server::start(&format!("--registry npm={url}packages/npm/")));
    let (path, unlisted) = ("projects/7/npm/@s/a/-/@s/a-1.0.0.tgz", format!("{}projects/8/a.tgz", registry.url));
    registry.publish("@s/a@1.0.0", json!({ "homepage": unlisted }), &[]);
    registry.relocate("@s/a@1.0.0", "packages/npm", path);
    assert_answers(depend(&t, json!({ "@s/a": "1" })), CREATE, "@s/a@1.0.0");
    assert!(registry.take_requests().iter().all(|asked| asked.authorization == "Basic bWU6c2VjcmV0"));

    // This namespace has cached nothing, and with a lockfile its builder reads no listing.
    let other = t.neighbour();
    depend(&other, json!({ "@s/a": "1" }));
    lock(&other, 3, json!({ "node_modules/@s/a": { "version": "1.0.0", "resolved": unlisted } }));
    other.fail(CREATE, "a builder may only read from the operator's");
    assert!(registry.take_requests().iter().all(|asked| asked.path.starts_with("/packages/npm/")));
    let resolved = format!("{}{path}", registry.url);
    lock(&other, 3, json!({ "node_modules/@s/a": { "version": "1.0.0", "resolved": resolved } }));
    assert_answers(&other, UPDATE, "@s/a@1.0.0");
}

#[test]
fn local_directories_tarballs_workspaces_and_overrides() {
    let (registry, t) = start();
    registry.publish_all(&[("a@1.0.0", json!({})), ("a@2.0.0", json!({})), ("b@1.0.0", json!({ "a": "1" }))]);
    let packed = tarball(&[
        ("package.json", r#"{ "version": "1.0.0", "dependencies": { "b": "1" } }"#),
        ("index.js", "module.exports = require('b')"),
    ]);
    t.write("app/vendor/packed.tgz", packed)
        .write("app/lib/package.json", r#"{ "main": "main.ts", "dependencies": { "a": "2" } }"#)
        .write("app/lib/main.ts", "const a: string = require('a'); module.exports = `lib[${a}]`")
        .write("app/parts/one/package.json", r#"{ "name": "@my/one", "version": "1.0.0" }"#)
        .write("app/parts/one/index.js", "module.exports = 'one'");
    let dependencies = json!({ "lib": "file:./lib", "packed": "file:vendor/packed.tgz", "@my/one": "*" });
    write_app(
        &t,
        json!({ "dependencies": dependencies, "workspaces": ["parts/*"], "overrides": { "b": { "a": "2.0.0" } } }),
    );
    assert_answers(&t, CREATE, "lib[a@2.0.0] b@1.0.0[a@2.0.0] one");

    depend(&t, json!({ "lib": "file:../lib" }))
        .fail(UPDATE, "lib is file:../lib, which is outside the uploaded package");
    depend(&t, json!({ "lib": "file:gone" })).fail(UPDATE, "lib is file:gone, which is not in the package");
}

#[test]
fn a_lockfile_is_followed_exactly() {
    let (registry, t) = start();
    let (b, mut a) = (
        registry.publish("b@1.0.0", json!({}), &[]),
        registry.publish("a@1.0.0", json!({ "dependencies": { "b": "1" } }), &[]),
    );
    registry.publish_all(&[("a@1.1.0", json!({})), ("b@1.1.0", json!({}))]);
    a["resolved"] = "https://makers-registry.invalid/a/-/a-1.0.0.tgz".into();
    let packages = json!({ "node_modules/a": a, "node_modules/a/node_modules/b": b, "node_modules/tool": { "version": "1.0.0", "dev": true } });
    depend(&t, json!({ "a": "^1.0.0" }));
    for (version, line) in [(2, CREATE), (3, UPDATE)] {
        lock(&t, version, packages.clone());
        assert_answers(&t, line, "a@1.0.0[b@1.0.0]");
    }
    let old = json!({ "lockfileVersion": 1, "dependencies": { "a": { "version": "1.0.0", "requires": { "b": "1" } }, "b": { "version": "1.0.0" } } });
    assert_answers(t.write("app/package-lock.json", old.to_string()), UPDATE, "a@1.0.0[b@1.0.0]");
    assert!(registry.take_requests().iter().all(|asked| asked.path.ends_with("-1.0.0.tgz")));

    lock(&t, 3, packages.clone());
    depend(&t, json!({ "a": "^1.1.0" }))
        .fail(UPDATE, "package.json asks for a@^1.1.0, and package-lock.json has a@1.0.0");
    depend(&t, json!({ "a": "1", "b": "1" })).fail(UPDATE, "package-lock.json does not have b; run `npm install`");
    lock(&t, 4, packages);
    t.fail(UPDATE, "lockfileVersion 4");
    t.write("app/package-lock.json", "<<<<<<< HEAD").fail(UPDATE, "the lockfile is not valid JSON");
}

#[test]
fn uploaded_and_cached_packages_need_no_network() {
    let (registry, t) = start();
    registry.publish_all(&[("a@1.0.0", json!({ "b": "1" })), ("b@1.0.0", json!({}))]);
    depend(&t, json!({ "mine": "1" })).write("app/node_modules/mine/index.js", "module.exports = 'mine'");
    assert_answers(&t, CREATE, "mine");
    assert!(registry.take_requests().is_empty());
    assert_answers(depend(&t, json!({ "mine": "1", "b": "1" })), UPDATE, "mine b@1.0.0");

    let other = t.neighbour();
    registry.take_requests();
    assert_answers(depend(&other, json!({ "a": "1" })), CREATE, "a@1.0.0[b@1.0.0]");
    assert_eq!(registry.take_requests().len(), 4, "namespaces share no cache");
    assert_answers(
        other.write("app/index.js", SHOW.replace("join(' ')", "join(' ') + '!'")),
        UPDATE,
        "a@1.0.0[b@1.0.0]!",
    );
    assert!(registry.take_requests().is_empty());
}

#[test]
fn what_cannot_be_installed_is_named_with_who_needs_it() {
    let (registry, t) = start();
    registry.publish_all(&[
        ("a@1.0.0", json!({ "b": "1" })),
        ("b@1.0.0", json!({ "nowhere": "1" })),
        ("c@1.0.0", json!({ "a": "^9" })),
    ]);
    registry.publish("sloppy@1.0.0", json!({}), &[("index.js", "require('undeclared')")]);
    let printed = depend(&t, json!({ "a": "1" })).fail(CREATE, "there is no package nowhere in http://127.0.0.1");
    assert_contains(&printed, "needed by b@1.0.0, for a@1.0.0, for package.json");
    assert_contains(&printed, "package.json:3:5");
    let printed = depend(&t, json!({ "c": "1" })).fail(UPDATE, "a has no version that matches ^9; the latest is 1.0.0");
    assert_contains(&printed, "needed by c@1.0.0");
    depend(&t, json!({ "a": "github:owner/a" })).fail(UPDATE, "builds reach only npm registries");
    depend(&t, json!({ "../../cache": "1" })).fail(UPDATE, "is not a valid name for a package");
    t.write("app/package.json", "{ \"dependencies\": { \"a\": \"1\", } }").fail(UPDATE, "package.json:1:");

    let printed = depend(&t, json!({ "sloppy": "1" }))
        .write("app/index.js", "require('sloppy')")
        .fail(UPDATE, "Cannot find module 'undeclared'");
    assert_contains(&printed, "node_modules/sloppy/index.js");
}

#[test]
fn a_native_addon_is_refused_unless_it_has_a_fallback() {
    let (registry, t) = start();
    let lazy = "module.exports = () => require('bindings')('addon.node')";
    registry.publish("addon@1.0.0", json!({}), &[("binding.gyp", "{}"), ("index.js", lazy)]);
    registry.publish_all(&[("wrapper@1.0.0", json!({ "addon": "1" }))]);
    let printed = depend(&t, json!({ "wrapper": "1" })).fail(CREATE, "addon@1.0.0 is a native addon");
    assert_contains(&printed, "needed by wrapper@1.0.0");

    registry.publish("built-x64@1.0.0", json!({ "cpu": ["x64"] }), &[]);
    registry.publish("built-arm64@1.0.0", json!({ "cpu": ["arm64"] }), &[]);
    registry.publish("built@1.0.0", json!({ "optionalDependencies": { "built-x64": "1", "built-arm64": "1" } }), &[]);
    depend(&t, json!({ "built": "1" })).write("app/index.js", "module.exports = () => require('built')");
    t.fail(UPDATE, "built@1.0.0 is a native addon");

    let careful = "try { module.exports = require('./fast.node') } catch { module.exports = 'plain' }";
    registry.publish("careful@1.0.0", json!({}), &[("fast.node", ""), ("index.js", careful)]);
    assert_answers(depend(&t, json!({ "careful": "1" })), UPDATE, "plain");

    depend(&t, json!({})).write("app/index.js", "module.exports = () => require('mine')");
    t.write("app/node_modules/mine/binding.gyp", "{}").write("app/node_modules/mine/index.js", lazy);
    t.fail(UPDATE, "mine is a native addon");
}

#[test]
fn the_build_suggests_the_bcrypt_that_is_built_in() {
    let (registry, t) = start();
    registry.publish("bcrypt@4.0.0", json!({}), &[("binding.gyp", "{}"), ("index.js", "require('./lib.node')")]);
    depend(&t, json!({ "bcrypt": "4" })).fail(CREATE, "use the package bcrypt, version 5.0.0 or later");

    registry.publish("bcryptjs@3.0.0", json!({}), &[("index.js", "")]);
    depend(&t, json!({ "bcryptjs": "3" })).write("app/index.js", "module.exports = () => require('bcryptjs')");
    let printed = t.attempt(UPDATE).succeeded();
    assert_contains(&(printed.stdout + &printed.stderr), "use the package bcrypt, whose native part is built in");
}

#[test]
fn transient_faults_are_tried_again() {
    let (registry, t) = start();
    registry.publish_all(&[("a@1.0.0", json!({}))]);
    registry.inject("/a", &[Fault::Status(429), Fault::Status(503), Fault::Status(500)]);
    registry.inject("/a/-/a-1.0.0.tgz", &[Fault::Cut, Fault::Status(502)]);
    assert_contains(&assert_answers(depend(&t, json!({ "a": "1" })), CREATE, "a@1.0.0"), "the download was cut short");
}

#[test]
fn lasting_faults_fail_the_build_and_spoil_nothing() {
    let (registry, t) = start();
    registry.publish_all(&[("a@1.0.0", json!({}))]);
    registry.inject("/a", &vec![Fault::Status(429); 4]);
    depend(&t, json!({ "a": "1" })).fail(CREATE, "the registry answered 429 (tried 4 times)");
    for (faults, message) in [
        (vec![Fault::Status(404)], "the registry answered 404"),
        (vec![Fault::Status(401)], "the operator sets its credentials"),
        (vec![Fault::Status(503); 4], "the registry answered 503 (tried 4 times)"),
        (vec![Fault::Cut; 4], "the download was cut short (tried 4 times)"),
        (vec![Fault::WrongBytes; 2], "the tarball fails its integrity check"),
    ] {
        registry.inject("/a/-/a-1.0.0.tgz", &faults);
        assert_contains(&t.fail(UPDATE, message), "cannot download a@1.0.0");
    }
    assert_answers(&t, UPDATE, "a@1.0.0");
}

#[test]
fn registries_and_credentials_go_by_namespace_and_scope() {
    let [public, private, scoped, files] = [(); 4].map(|()| Registry::start());
    public.publish_all(&[("a@1.0.0", json!({})), ("@corp/b@9.0.0", json!({}))]);
    for registry in [&private, &files] {
        registry.publish_all(&[("a@2.0.0", json!({}))]);
    }
    scoped.publish_all(&[("@corp/b@1.0.0", json!({}))]);
    let settings = tempfile::NamedTempFile::new().unwrap();
    let configure =
        |registries: Value| std::fs::write(&settings, json!({ "registries": registries }).to_string()).unwrap();
    configure(json!([]));
    let variables = vec![("npm_config_registry", public.url.replace("//", "//me:secret@"))];
    let t = Tenant::on(Server::start_with(&format!("--registries {}", settings.path().display()), variables));
    let team = t.neighbour();
    let own = |downloads: Value| json!({ "kind": "npm", "url": private.url, "token": "secret", "namespaces": [team.namespace], "downloadUrls": downloads });
    let corp = json!({ "kind": "npm", "url": scoped.url, "scope": "@corp" });
    let dependencies = json!({ "a": "*", "@corp/b": "*" });
    let redirect = || private.inject("/a/-/a-2.0.0.tgz", &[Fault::RedirectTo(format!("{}a/-/a-2.0.0.tgz", files.url))]);

    configure(json!([own(json!([])), corp]));
    let printed = assert_answers(depend(&t, dependencies.clone()), CREATE, "a@1.0.0 @corp/b@1.0.0");
    redirect();
    let refused = depend(&team, dependencies).fail(CREATE, "add it to the registry's downloadUrls");
    assert!(files.take_requests().is_empty());

    configure(json!([own(json!([files.url])), corp]));
    redirect();
    let printed = printed + &refused + &assert_answers(&team, UPDATE, "a@2.0.0 @corp/b@1.0.0");
    assert!(!printed.contains("secret"), "{printed}");
    for (registry, expected) in [(public, "Basic bWU6c2VjcmV0"), (private, "Bearer secret"), (scoped, ""), (files, "")]
    {
        let requests = registry.take_requests();
        assert!(!requests.is_empty() && requests.iter().all(|asked| asked.authorization == expected), "{requests:?}");
    }
}

#[test]
fn bad_registry_settings_stop_the_server_and_show_no_secret() {
    let t = Tenant::new();
    let serve = "serve --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0 --data-dir other";
    t.fail(&format!("{serve} --registry npm"), "KIND=URL");
    for (file, message) in [
        (
            "registries:\n  - { kind: npm, url: 'ftp://me:secret@a.invalid' }",
            "registry 1: a registry's URL must start with",
        ),
        ("registries:\n  - { kind: npm, url: 'http://a.invalid', tokn: secret }", "unknown field registries.0.tokn"),
        ("registries:\n  - { token: secret\n", "line"),
        ("formatVersion: 2", "format version 2"),
    ] {
        assert!(!t.write("r.yaml", file).fail(&format!("{serve} --registries r.yaml"), message).contains("secret"));
    }
}

#[test]
fn peers_get_one_version_that_suits_them_all() {
    let (registry, t) = start();
    registry.publish_all(&[("host@1.0.0", json!({})), ("host@2.0.0", json!({}))]);
    registry.publish("a@1.0.0", json!({ "peerDependencies": { "host": ">=1" } }), &[]);
    registry.publish("b@1.0.0", json!({ "peerDependencies": { "host": "^1" } }), &[]);
    assert_answers(depend(&t, json!({ "a": "1", "b": "1" })), CREATE, "a@1.0.0[host@1.0.0] b@1.0.0[host@1.0.0]");
}

#[test]
fn local_packages_of_one_name_stay_apart() {
    let (_registry, t) = start();
    for name in ["a", "b"] {
        t.write(&format!("app/{name}/package.json"), r#"{ "dependencies": { "config": "file:./config" } }"#)
            .write(&format!("app/{name}/index.js"), "module.exports = require('config')")
            .write(&format!("app/{name}/config/index.js"), format!("module.exports = '{name}'"));
    }
    assert_answers(depend(&t, json!({ "a": "file:a", "b": "file:b" })), CREATE, "a b");
}

#[test]
fn a_registrys_redirect_goes_through_the_operators_proxy() {
    let (registry, settings) = (Registry::start(), tempfile::NamedTempFile::new().unwrap());
    registry.publish("a@1.0.0", json!({}), &[]);
    let content = request("GET", &format!("{}a/-/a-1.0.0.tgz", registry.url), &[], ()).unwrap().bytes;
    let proxy = Loopback::start(move |asked, stream| {
        respond(stream, if asked.path == "http://files.test/a.tgz" { 200 } else { 404 }, "", &content);
    });
    let entry = json!({ "kind": "npm", "url": registry.url, "downloadUrls": ["http://files.test/"] });
    std::fs::write(&settings, json!({ "registries": [entry] }).to_string()).unwrap();
    let variables = vec![("HTTP_PROXY", format!("http://{}", proxy.authority)), ("NO_PROXY", String::new())];
    let t = Tenant::on(Server::start_with(&format!("--registries {}", settings.path().display()), variables));
    registry.inject("/a/-/a-1.0.0.tgz", &[(); 8].map(|()| Fault::RedirectTo("http://files.test/a.tgz".into())));
    assert_answers(depend(&t, json!({ "a": "1" })), CREATE, "a@1.0.0");
}

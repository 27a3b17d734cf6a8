use std::fs;

use crate::support::{HELLO, Tenant, assert_contains, guest, zips};

const FLAT: &str = "\
type: Environment
metadata:
  name: js
spec:
  runtimeImage: fission/node-env
  builderImage: fission/node-builder
  buildCommand:
    - \"/build.sh\"
  fileExtentions:
    - js
";

#[test]
fn the_v2_designs_file_works_as_people_save_it() {
    let t = Tenant::new();
    let utf16: Vec<u8> = format!("\u{feff}{FLAT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [
        format!("\u{feff}{}", FLAT.replace('\n', "\r\n")).into(),
        utf16,
        format!("---\n{FLAT}---\n").into(),
        FLAT.as_bytes().to_vec(),
    ] {
        t.run("env delete --name js --ignorenotfound");
        let created = t.write("js.yaml", content).attempt("env create -f js.yaml").succeeded();
        assert_contains(&created.stderr, "fission/node-env means the built-in nodejs environment, with its builder");
        assert_eq!(t.json("env get --name js")["spec"]["fileExtensions"][0], "js");
    }
    t.write("a.ts", "export default () => ({ status: 200 as number, body: 'built' })")
        .run("fn create --code a.ts --env js");
    assert_eq!(t.run("fn test --name a"), "built");
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let t = Tenant::new();
    for (from, to, part) in [
        ("fileExtentions", "fileExtension", "unknown field spec.fileExtension"),
        ("type: Environment", "type: Function", "not Environment"),
        ("  buildCommand:\n    - \"/build.sh\"\n", "", "needs a build command"),
        ("fission/node-env", "acme ruby", "\"acme ruby\" is not the name of an image"),
        ("  name: js", "  name: js\n  name: again", "line 4"),
        ("spec:", "spec:\n  version: 1", "version 1 environment has no builder"),
        ("name: js", "name:", "missing field `name`"),
        ("metadata:", "metadata:\u{a0}", "non-breaking space"),
        (FLAT, "", "defines no environment"),
    ] {
        t.write("bad.yaml", FLAT.replace(from, to)).fail("env create -f bad.yaml", part);
    }
    assert_eq!(t.names("env"), t.neighbour().names("env"));
}

#[test]
fn a_users_own_runtime_and_builder_make_a_language() {
    let t = Tenant::new();
    for name in ["loader", "builder"] {
        t.write(&format!("lang/{name}.wasm"), fs::read(guest(name)).unwrap());
    }
    let file = "apiVersion: fission.io/v1\nkind: Environment\nmetadata: {name: toy, creationTimestamp: null}\n\
        spec: {version: 2, runtime: {image: loader.wasm}, builder: {image: ./builder.wasm, command: build}, fileExtensions: [.toy], resources: {}}";
    t.write("lang/toy.yaml", file).run("env create -f lang/toy.yaml");
    t.write("app/a.toy", "first").write("app/b.toy", "second").publish("f", "--source-files app --entrypoint b.toy");
    assert_eq!(t.get("/f").ok(), "SECOND");
    t.fail("fn update --name f --entrypoint c.toy", "there is no toy named c.toy");
}

#[test]
fn a_bundles_files_are_at_env_and_an_update_reloads_functions() {
    let t = Tenant::new();
    let bundle = |version: u32, prefix: &str| {
        let manifest = format!(r#"{{"formatVersion": {version}, "name": "toy", "runtime": "bin/loader.wasm"}}"#);
        zips::plain(&[
            ("bundle.json", manifest.as_bytes()),
            ("bin/loader.wasm", &fs::read(guest("loader")).unwrap()),
            ("prefix.txt", prefix.as_bytes()),
        ])
    };
    t.write("toy.zip", bundle(1, "old ")).run("env create --name toy --runtime toy.zip");
    t.write("a.toy", "a").publish("f", "--env toy --code a.toy");
    assert_eq!(t.get("/f").ok(), "old a");
    t.write("toy.zip", bundle(1, "new ")).run("env update --name toy --runtime toy.zip");
    crate::support::eventually("it is reloaded", || t.get("/f").ok() == "new a");
    t.write("toy.zip", bundle(2, "")).fail("env update --name toy --runtime toy.zip", "format version 2");
    assert_eq!(t.get("/f").ok(), "new a");
}

#[test]
fn modules_that_break_their_contract_are_refused() {
    let t = Tenant::new();
    t.write("empty.wasm", b"\0asm\x01\0\0\0").write("text.wasm", "hello");
    t.fail("env create --name a --runtime empty.wasm", "neither a wasi:http component nor a WASI command");
    t.fail("env create --name b --runtime text.wasm", "neither WebAssembly nor a bundle");
    t.fail(
        &format!("env create --name c --runtime nodejs --builder {}", guest("loader")),
        "the module is not a WASI command",
    );
}

#[test]
fn version_1_serves_one_file_with_no_build() {
    let t = Tenant::new();
    t.run("env create --name old --image fission/node-env --version 1");
    t.deploy("f", HELLO, "--env old");
    assert_eq!(t.get("/f").ok(), "hello");
    assert_eq!(t.json(&format!("pkg info --name {}", t.package_of("f")))["status"]["buildstatus"], "none");
    t.run("fn create --name unzipped --env old --deploy f.js");
    t.write("a.zip", zips::plain(&[("a.js", HELLO.as_bytes())]))
        .fail("fn create --env old --code a.zip", "version 1, which takes one file and no zip");
    t.fail("env update --name old --version 2", "cannot change");
}

#[test]
fn an_environment_shadows_the_built_in_one_of_its_name_in_its_namespace_only() {
    let t = Tenant::new();
    t.fail("env delete --name nodejs", "built in");
    t.run(&format!("env create --name nodejs --runtime {} --file-extensions js", guest("loader")));
    t.deploy("f", HELLO, "");
    assert_eq!(t.get("/f").ok(), HELLO);
    let neighbour = t.neighbour();
    neighbour.deploy("f", HELLO, "");
    assert_eq!(neighbour.get("/f").ok(), "hello");
}

#[test]
fn fissions_images_are_known_by_their_short_names() {
    let t = Tenant::new();
    for (index, (image, builder, language)) in [
        ("node-env", "node-builder", "nodejs"),
        ("node-env-debian:1.35", "node-builder-22", "nodejs"),
        ("python-env:latest", "python-builder", "python"),
        ("python-fastapi-env", "ghcr.io/fission/python-fastapi-builder:1.35.0", "python"),
        ("go-env-1.26", "go-builder-1.26", "go"),
    ]
    .into_iter()
    .enumerate()
    {
        let created = t.attempt(&format!("env create --name e{index} --image {image} --builder {builder} --no-wait"));
        assert_contains(&created.succeeded().stderr, &format!("{image} means the built-in {language} environment"));
    }
    assert!(
        !t.attempt("env create --name other --image localhost/acme/node-env --no-wait").stderr.contains("means the")
    );
}

#[test]
fn a_build_script_gives_a_warning_and_the_usual_build() {
    let t = Tenant::new();
    t.write("f.js", HELLO).run("env create --name node --image node-env --builder node-builder --buildcmd 'make all'");
    for (name, flags, command) in
        [("own", "--env nodejs --buildcmd ./build.sh", "./build.sh"), ("inherited", "--env node", "make all")]
    {
        let created = t.attempt(&format!("fn create --name {name} --src f.js {flags}")).succeeded();
        assert_contains(&created.stderr, &format!("warning: the built-in builder has no shell to run {command:?}"));
        assert_eq!(t.run(&format!("fn test --name {name}")), "hello");
    }
}

#[test]
fn a_file_of_which_only_some_environments_were_created_can_be_given_again() {
    let t = Tenant::new();
    t.write("both.yaml", FLAT).run("env create -f both.yaml");
    t.write("both.yaml", format!("{FLAT}---\n{}", FLAT.replace("name: js", "name: second")));
    t.run("env create -f both.yaml");
    assert!(t.names("env").contains(&"second".into()));
    t.fail("env create -f both.yaml", "exists");
}

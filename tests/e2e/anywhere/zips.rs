use std::io::Cursor;

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::support::{
    Tenant,
    zips::{self, ENCRYPTED, FILE, LINK},
};

const INDEX: &[u8] = "module.exports = () => ({ status: 200, body: require('./lib/café') });".as_bytes();
const WORD: &[u8] = b"module.exports = 'same';";
const CLEAN: [(&str, &[u8]); 2] = [("index.js", INDEX), ("lib/café.js", WORD)];

fn named(index: &str, word: &[u8], more: &[(&[u8], u32, &[u8])]) -> Vec<u8> {
    zips::raw(&[&[(index.as_bytes(), FILE, INDEX), (word, FILE, WORD)], more].concat(), 0)
}

#[test]
fn zips_as_people_make_them_give_the_same_function() {
    let t = Tenant::new();
    let with = |options| zips::written(ZipWriter::new(Cursor::new(Vec::new())), &CLEAN, options).into_inner();
    let options = SimpleFileOptions::default();
    let litter: [(&[u8], _, &[u8]); 4] = [
        (b"app/", 0o40755, b""),
        (b"__MACOSX/app/._index.js", FILE, b"\0\x05"),
        (b".DS_Store", FILE, b"\0"),
        (b"app/.DS_Store", FILE, b"\0"),
    ];
    for (name, zip) in [
        ("clean", zips::plain(&CLEAN)),
        ("wrapped", named("app/index.js", "app/lib/café.js".as_bytes(), &[])),
        ("macos", named("app/index.js", "app/lib/café.js".as_bytes(), &litter)),
        ("windows", named("app\\index.js", "app\\lib\\café.js".as_bytes(), &[(b"app\\lib\\", 0, b"")])),
        ("dotted", named("./index.js", "./lib/café.js".as_bytes(), &[(b"./", 0o40755, b"")])),
        ("cp437", named("index.js", b"lib/caf\x82.js", &[])),
        ("decomposed", named("index.js", "lib/cafe\u{301}.js".as_bytes(), &[])),
        ("zip64", with(options.large_file(true))),
        ("stored", with(options.compression_method(CompressionMethod::Stored))),
        ("descriptors", zips::written(ZipWriter::new_stream(Vec::new()), &CLEAN, options).into_inner()),
        (
            "links",
            named(
                "index.js",
                "real/café.js".as_bytes(),
                &[(b"lib", LINK, b"real"), (b"node_modules/.bin/x", LINK, b"../../index.js")],
            ),
        ),
    ] {
        t.write(&format!("{name}.zip"), zip);
        for (role, flag) in [("source", "--source-package"), ("deploy", "--deployment-package")] {
            t.run(&format!("fn create --name {name}-{role} {flag} {name}.zip"));
            assert_eq!(t.run(&format!("fn test --name {name}-{role}")), "same", "{name} as {role}");
        }
    }
}

#[test]
fn a_working_folder_builds_with_all_that_tools_leave_in_it() {
    let t = Tenant::new();
    let manifest: Vec<u8> = "\u{feff}{ \"name\": \"app\" }".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let server = "const { readFileSync, readdirSync } = require('fs');
const read = (name) => readFileSync(name, 'utf8');
module.exports = () => ({ status: 200, body: [require('./lib/größe'), read('ö/é'), read('o\\u0308/e\\u0301'), readdirSync('ö').length].join() });";
    let handler = "import os, größe
def main(): return ','.join([größe.WORD, open('ö/é').read(), open('o\\u0308/e\\u0301').read(), str(len(os.listdir('ö')))])";
    let files: [(&str, &[u8]); 15] = [
        ("server.js", server.as_bytes()),
        ("handler.py", handler.as_bytes()),
        ("package.json", &manifest),
        ("o\u{308}/é", b"read"),
        ("._server.js", b"\0\x05\x16\x07"),
        ("._handler.py", b"\0\x05\x16\x07"),
        (".eslintrc.js", b"module.exports = {};"),
        ("jest.config.js", b"module.exports = {};"),
        ("public/view.js", b"export default <p />;"),
        ("__pycache__/handler.cpython-314.pyc", b"stale"),
        ("env/pyvenv.cfg", b"home = /usr/bin"),
        ("env/lib/old.py", b"print 'old'"),
        ("env/lib/template.js", b"{% if %}"),
        ("lib/gro\u{308}ße.js", b"module.exports = 'found';"),
        ("gro\u{308}ße.py", b"WORD = 'found'"),
    ];
    let mut entries: Vec<zips::Entry> = files.iter().map(|(name, content)| (name.as_bytes(), FILE, *content)).collect();
    entries.push((b"env/bin/python", LINK, b"/usr/bin/python3"));
    t.write("app.zip", zips::raw(&entries, 0));
    for (name, flags) in [("nodejs", ""), ("python", "--entrypoint handler")] {
        let created = t.attempt(&format!("fn create --name {name} --env {name} --src app.zip {flags}")).succeeded();
        assert!(!created.stderr.contains("env/lib"), "{}", created.stderr);
        assert_eq!(t.run(&format!("fn test --name {name}")), "found,read,read,1");
    }
}

#[test]
fn what_is_not_a_usable_zip_gets_a_message_that_says_what_it_is() {
    let t = Tenant::new();
    let clean = zips::plain(&CLEAN);
    let mut damaged = named("index.js", b"word.js", &[]);
    damaged[50] ^= 1;
    t.write("index.js", INDEX);
    let tar = |flags: &str| {
        std::process::Command::new("tar")
            .args([flags, "-", "index.js"])
            .current_dir(t.path(""))
            .output()
            .unwrap()
            .stdout
    };
    for (index, (content, part)) in [
        (tar("-cf"), "this is a tarball, not a zip"),
        (tar("-czf"), "tarball or other file compressed with gzip"),
        (clean[..clean.len() - 30].to_vec(), "truncated"),
        (damaged, "damaged at \"index.js\""),
        (zips::raw(&[(b"index.js", FILE, INDEX)], ENCRYPTED), "encrypted"),
        (b"<html>Not Found</html>".to_vec(), "named as a zip"),
        (named("index.js", b"../x", &[]), "leads outside"),
        (named("index.js", b"/x", &[]), "absolute path"),
        (named("index.js", b"word.js", &[(b"link", LINK, b"../..")]), "outside the package"),
        (named("index.js", b"./index.js", &[]), "twice"),
    ]
    .into_iter()
    .enumerate()
    {
        t.write("bad.zip", content).fail(&format!("fn create --name f{index} --code bad.zip"), part);
    }
}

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

//! Inputs past the limits are refused without the server's memory growing, and those within them stream.

use std::{
    io::{Cursor, Read, Write},
    net::TcpStream,
    process::Command,
};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::support::{
    HELLO, Outcome, Server, Tenant, assert_contains, noise,
    zips::{self, FILE},
};

/// Above what a server takes to build and load anything at all, and below each input's size.
const MOST_GROWTH_MIB: u64 = 80;

fn without_growing(t: &Tenant, work: impl FnOnce()) {
    t.deploy("first", HELLO, "");
    let before = t.server().peak_mib();
    work();
    let growth = t.server().peak_mib() - before;
    assert!(growth < MOST_GROWTH_MIB, "the server grew by {growth} MiB");
    assert_eq!(t.get("/first").ok(), "hello");
}

fn zip_of(names: impl Iterator<Item = String>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    names.for_each(|name| {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap()
    });
    zip.finish().unwrap().into_inner()
}

/// Past the CLI, which would refuse some of these by itself.
fn deploy_zip(t: &Tenant, name: &str, zip: &[u8]) -> String {
    let id = t.api("POST", "/v1/archive?namespace=@", zip).json()["id"].as_str().unwrap().to_owned();
    let spec =
        serde_json::json!({ "environment": { "name": "nodejs" }, "deployment": { "url": format!("storage://{id}") } });
    assert_eq!(
        t.api(
            "POST",
            "/v2/namespaces/@/packages",
            serde_json::json!({ "metadata": { "name": name }, "spec": spec }).to_string()
        )
        .status,
        201
    );
    t.fail(&format!("fn create --name {name} --pkg {name}"), "did not load")
}

#[test]
fn archives_past_the_limits_are_refused() {
    let t = Tenant::on(Server::start("--max-unzipped-mib 100 --max-archive-entries 2000"));
    let mut bomb = ZipWriter::new(Cursor::new(Vec::new()));
    bomb.start_file("zeros", SimpleFileOptions::default()).unwrap();
    std::io::copy(&mut std::io::repeat(0).take(300 << 20), &mut bomb).unwrap();
    let cases = [
        (bomb.finish().unwrap().into_inner(), "--max-unzipped-mib"),
        (zip_of((0..700_000).map(|index| index.to_string())), "--max-archive-entries"),
        (zip_of((0..100).map(|index| format!("{index}/{}f", "d/".repeat(60)))), "--max-archive-entries"),
        (zip_of((0..1000).map(|index| format!("{index}{}", "n".repeat(60_000)))), "its list of entries is larger than"),
        (zip_of([format!("{}f", "d/".repeat(20_000))].into_iter()), "directories deep"),
        (zips::raw(&[(b"a", FILE, b"1"), (b"a", FILE, b"2")], 0), "two entries of the same name"),
    ];
    without_growing(&t, || {
        for (index, (zip, cause)) in cases.iter().enumerate() {
            assert_contains(&deploy_zip(&t, &format!("z{index}"), zip), cause);
        }
    });
}

#[test]
fn a_package_of_200_mib_streams_through_upload_build_and_fetch() {
    let t = Tenant::new();
    t.run(&format!(
        "env create --name copy --runtime {0} --builder {1} --buildcmd copy",
        crate::support::guest("rogue"),
        crate::support::guest("builder")
    ));
    t.write("large.bin", noise(200 << 20, 3));
    without_growing(&t, || drop(t.run("fn create --env copy --code large.bin")));
    let revision = t.json("fn get --name large")["status"]["serving"].as_str().unwrap().to_owned();
    let fetched = t.server().data_dir().join("cache/packages").join(&t.namespace).join(revision).join("large.bin");
    assert!(std::fs::read(fetched).unwrap() == noise(200 << 20, 3));
}

#[test]
fn deep_or_alias_heavy_yaml_is_refused_within_a_cap_on_memory_and_cpu_time() {
    let t = Tenant::new();
    t.run("spec init");
    let laughs = (1..30)
        .map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9)))
        .collect::<String>();
    for (yaml, cause) in [
        (format!("a: {}", "[".repeat(500_000)), "bad.yaml"),
        ((0..3000).map(|depth| format!("{}a:\n", " ".repeat(depth))).collect(), "bad.yaml"),
        (format!("l0: &l0 [lol]\n{laughs}"), "bad.yaml"),
        ("# padding\n".repeat(2_000_000), "larger than 16 MiB"),
    ] {
        let binary = t.write("specs/bad.yaml", yaml).command("").get_program().to_owned();
        let capped = ["--cpu=10", "--data=1500000000"];
        Outcome::of(
            Command::new("prlimit").args(capped).arg(binary).args(["spec", "validate"]).current_dir(t.path("")),
        )
        .failed_with(cause);
    }
}

#[test]
fn slow_and_oversized_requests_are_refused() {
    let t = Tenant::on(Server::start("--client-timeout 1"));
    let exchange = |url: String, text: &str| {
        let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        // Far below the timeouts that would hold without the flag.
        stream.set_read_timeout(Some(std::time::Duration::from_secs(45))).unwrap();
        let (_, mut answer) = (stream.write_all(text.as_bytes()), Vec::new());
        let ended = stream.read_to_end(&mut answer);
        assert!(ended.is_ok() || ended.is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionReset));
        String::from_utf8_lossy(&answer).into_owned()
    };
    let (namespace, authorization) = (&t.namespace, t.authorization());
    let post = |path: &str, length: u64| {
        format!(
            "POST {path} HTTP/1.1\r\nHost: a\r\nAuthorization: {authorization}\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\n\r\nstart"
        )
    };
    without_growing(&t, || {
        for url in [t.router(), t.api_url("")] {
            assert_eq!(exchange(url.clone(), "GET / HTTP/1.1\r\nHost: "), "");
            assert!(
                !exchange(url, &format!("GET /healthz HTTP/1.1\r\nA: {}\r\n\r\n", "a".repeat(100 << 20)))
                    .contains("200 OK")
            );
        }
        assert_contains(&exchange(t.api_url(""), &post("/v1/archive", 100)), "--client-timeout");
        assert_contains(
            &exchange(t.api_url(""), &post(&format!("/v2/namespaces/{namespace}/functions"), 100)),
            "--client-timeout",
        );
        assert!(!exchange(t.router(), &post(&format!("/{namespace}/first"), 100)).contains("hello"));
        assert_contains(&exchange(t.router(), &post(&format!("/{namespace}/first"), 1 << 40)), "--max-body-mib");
        assert_eq!(t.api("POST", "/v2/namespaces/@/functions", "[".repeat(1 << 20)).status, 400);
    });
}

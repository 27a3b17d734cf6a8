//! Which version of HTTP a TLS client gets, and which certificate.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::support::{HELLO, Outcome, Server, Tenant, assert_contains, eventually};

const FAILED: &str = "curl failed";

/// Makes a directory that holds `cert` and `key`.
fn make_pair(directory: PathBuf) -> PathBuf {
    fs::create_dir(&directory).unwrap();
    let line = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert";
    Outcome::of(Command::new("openssl").args(line.split(' ')).current_dir(&directory)).succeeded();
    directory
}

fn serve(pair: &Path, flags: &str) -> Server {
    Server::start(&format!("--tls-cert {0}/cert --tls-key {0}/key {flags}", pair.display()))
}

/// Returns the response's version and status, if the server has the certificate in `pair`.
fn curl(pair: &Path, flag: &str, url: &str) -> String {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--noproxy", "*", "--output", "/dev/null", "--write-out", "%{http_version} %{http_code}"]);
    let outcome = Outcome::of(curl.args(["--max-time", "60", "--cacert"]).arg(pair.join("cert")).args([flag, url]));
    if outcome.code == Some(0) { outcome.stdout } else { FAILED.into() }
}

#[test]
fn routes_are_served_over_http2_unless_the_client_or_the_operator_declines() {
    let keys = tempfile::tempdir().unwrap();
    let pair = make_pair(keys.path().join("pair"));
    let t = Tenant::on(serve(&pair, ""));
    t.deploy("f", HELLO, "");
    t.deploy("unread", "export default { fetch: () => new Response('early') }", "");
    assert_eq!(["--http2", "--http1.1"].map(|flag| curl(&pair, flag, &t.url("/f"))), ["2 200", "1.1 200"]);
    let upload = format!("-T{}", t.write("upload", vec![0; 1 << 20]).path("upload").display());
    assert_eq!(curl(&pair, &upload, &t.url("/unread")), "2 200");
    assert_contains(&curl(&pair, "--http1.0", &t.url("/f")), " 200");
    assert_eq!(curl(&pair, "--http2", &format!("{}/healthz", t.server().public_api)), "1.1 200");
    assert_eq!(curl(&pair, "--http2", &serve(&pair, "--no-http2").router), "1.1 404");
}

#[test]
fn a_new_certificate_is_taken_once_its_key_matches_and_open_connections_go_on() {
    let keys = tempfile::tempdir().unwrap();
    let [first, second, third] = ["first", "second", "third"].map(|name| make_pair(keys.path().join(name)));
    let [live, staged] = ["live", "staged"].map(|name| keys.path().join(name));
    symlink(&first, &live).unwrap();
    let server = serve(&live, "");
    let has = |pair: &Path| [&server.router, &server.public_api].map(|url| curl(pair, "--http2", url) != FAILED);
    assert_eq!([has(&first), has(&second)], [[true; 2], [false; 2]]);

    // This client offers HTTP/2 and then speaks HTTP/1, as some WebSocket libraries do.
    let mut open = Command::new("openssl");
    open.args(["s_client", "-quiet", "-alpn", "h2,http/1.1", "-connect", &server.router.replace("https://", "")]);
    let mut open = open.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut lines) = (open.stdin.take().unwrap(), BufReader::new(open.stdout.take().unwrap()).lines());
    let mut is_answered = || {
        input.write_all(b"HEAD / HTTP/1.1\r\nHost: test\r\n\r\n").unwrap();
        lines.any(|line| line.unwrap().starts_with("HTTP/1.1 404"))
    };
    assert!(is_answered());

    // Kubernetes swaps a link to the directory.
    symlink(&second, &staged).unwrap();
    fs::rename(&staged, &live).unwrap();
    eventually("both ports have the second certificate", || has(&second) == [true; 2]);

    // Here the files change one at a time, and the certificate comes from an editor on Windows.
    fs::rename(third.join("key"), live.join("key")).unwrap();
    eventually("the mismatch is logged", || server.process.output().contains("do not go together"));
    assert_eq!(has(&second), [true; 2]);
    let certificate = fs::read_to_string(third.join("cert")).unwrap();
    fs::write(live.join("cert"), format!("\u{feff}{}", certificate.replace('\n', "\r\n"))).unwrap();
    eventually("both ports have the third certificate", || has(&third) == [true; 2]);

    assert_eq!(server.process.output().matches("the old certificate stays in use").count(), 1);
    assert!(is_answered());
    drop(server);
    open.wait().unwrap();
}

//! The connections that outgoing HTTP keeps, and what sockets count against.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

use crate::support::{Backend, Backends, Loopback, Outcome, Server, Tenant, assert_contains, eventually};

/// Makes each request of the JSON list that it is sent, in order, and returns the answers.
const FETCHER: &str = "export default async ({ request }) => {
  const body = [];
  for (const [url, options] of request.body) body.push(await fetch(url, options).then((up) => up.text(), () => 'failed'));
  return { status: 200, body };
}";

fn ask(t: &Tenant, function: &str, requests: impl IntoIterator<Item = Value>) -> Vec<String> {
    let answer = t.post(function, "application/json", Value::from_iter(requests).to_string());
    serde_json::from_str(&answer.ok()).unwrap()
}

/// An HTTP/1.1 server that keeps connections, and answers with the number of the connection.
struct Keeper {
    authority: String,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    /// The method, path and body of each request that was read.
    requests: Vec<String>,
    open: usize,
}

impl Keeper {
    fn start() -> Self {
        let (listener, seen) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Seen>>::default());
        let keeper = Self { authority: listener.local_addr().unwrap().to_string(), seen: seen.clone() };
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let seen = seen.clone();
                thread::spawn(move || {
                    seen.lock().unwrap().open += 1;
                    while Self::serve(&stream, number, &seen).is_some() {}
                    seen.lock().unwrap().open -= 1;
                });
            }
        });
        keeper
    }

    /// Returns none once the connection is to be closed.
    fn serve(mut stream: &TcpStream, number: usize, seen: &Mutex<Seen>) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let request = head.first()?.trim_end_matches(" HTTP/1.1");
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).ok()?;
        seen.lock().unwrap().requests.push(format!("{request} {body}"));
        if request.ends_with("/crash") {
            return None;
        }
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{number}", number.to_string().len()).ok()?;
        if request.ends_with("/close-at-next") {
            // As when the idle timeout comes just as a request does.
            stream.peek(&mut [0]).ok()?;
        }
        if request.ends_with("/close") {
            // A request that is already on its way comes after the closing.
            stream.shutdown(Shutdown::Write).ok()?;
            stream.peek(&mut [0]).ok()?;
        }
        (!request.contains("/close")).then_some(())
    }

    fn request(&self, method: &str, path: &str) -> Value {
        let body = (method == "POST").then_some("data");
        json!([format!("http://{}{path}", self.authority), { "method": method, "body": body }])
    }
}

#[test]
fn requests_share_a_connection_only_within_one_revision_of_one_function() {
    let (t, keeper) = (Tenant::new(), Keeper::start());
    let (other, flags) = (t.neighbour(), format!("--allow-host {} --onceonly", keeper.authority));
    for (tenant, name) in [(&t, "f"), (&t, "g"), (&other, "f")] {
        tenant.deploy(name, FETCHER, &flags);
    }
    let connections = |tenant, name, count| {
        let mut numbers = ask(tenant, name, vec![keeper.request("GET", "/"); count]);
        numbers.sort();
        numbers.dedup();
        numbers
    };
    let first = connections(&t, "/f", 200);
    assert!(first.len() <= 2, "{first:?}");
    assert!(first.contains(&connections(&t, "/f", 1)[0]), "another instance uses the same pool");
    let others = [connections(&t, "/g", 1), connections(&other, "/f", 1)].concat();
    assert!(others[0] != others[1] && others.iter().all(|number| !first.contains(number)), "{others:?}");

    t.run("fn update --name f --allow-host ''");
    assert_eq!(connections(&t, "/f", 1), ["failed"]);
    for (tenant, name) in [(&t, "g"), (&other, "f")] {
        tenant.run(&format!("fn delete --name {name}"));
    }
    eventually("connections close with their functions", || keeper.seen.lock().unwrap().open == 0);
}

#[test]
fn a_connection_that_the_peer_closed_fails_no_request_and_repeats_none() {
    let (t, keeper) = (Tenant::new(), Keeper::start());
    t.deploy("f", FETCHER, &format!("--allow-host {}", keeper.authority));
    let mut expected = Vec::new();
    for (method, path, body) in [("GET", "/close", ""), ("POST", "/close", "data"), ("GET", "/close-at-next", "")] {
        let (request, plain) = (keeper.request(method, path), keeper.request("GET", "/"));
        let answers = ask(&t, "/f", [vec![request; 20], vec![plain]].concat());
        assert!(!answers.contains(&"failed".into()), "{method} {path}: {}", t.run("fn log --name f"));
        expected.extend([vec![format!("{method} {path} {body}"); 20], vec!["GET / ".into()]].concat());
    }
    // After a reset, or a closing that follows the request, the server may have acted.
    for (first, second) in [("/close-at-next", "/"), ("/", "/crash")] {
        assert_eq!(ask(&t, "/f", [keeper.request("GET", first), keeper.request("POST", second)])[1], "failed");
    }
    expected.extend(["GET /close-at-next ", "GET / ", "POST /crash data"].map(String::from));
    assert_eq!(keeper.seen.lock().unwrap().requests, expected);
}

#[test]
fn http2_is_used_where_it_is_offered_and_trust_settings_share_no_connection() {
    let (t, backends) = (Tenant::new(), Backends::start(&[Backend::Https]));
    let source = "import https from 'https'; import { json } from 'stream/consumers';
      export default async ({ request: { body: { ports, ca, cert, key } } }) => {
        const get = (options) => new Promise((resolve) => {
          https.get({ host: 'localhost', port: ports.https, ...options }, (up) => resolve(json(up))).on('error', ({ code }) => resolve(code));
        });
        const body = [], unverified = { rejectUnauthorized: false };
        for (const options of [{ ca }, { ca, cert, key }, unverified, {}, unverified, { ca, path: '/hang-up' }, { ca }]) body.push(await get(options));
        return { status: 200, body: [...body, await Promise.all(Array.from({ length: 20 }, () => get({ ca }))), await get({ ca, path: '/only-http1' })] };
      }";
    t.deploy("f", source, &backends.grants());
    let answers = t.post("/f", "application/json", backends.settings().to_string()).json();
    let seen = |answer: &Value| json!([answer["protocol"], answer["connection"], answer["client"]]);
    for (index, connection, client) in
        [(0, 1, None), (1, 2, Some("test-client")), (2, 3, None), (4, 3, None), (5, 1, None), (6, 4, None)]
    {
        assert_eq!(seen(&answers[index]), json!(["2.0", connection, client]), "{index}: {answers}");
    }
    assert_eq!(answers[3], "SELF_SIGNED_CERT_IN_CHAIN");
    assert_eq!(answers[7].as_array().unwrap().iter().map(seen).collect::<Vec<_>>(), vec![seen(&answers[6]); 20]);
    assert_eq!(answers[8]["protocol"], "1.1", "{answers}");
    assert_eq!(t.run("fn log --name f").matches("TLS verification is off for localhost").count(), 1);
}

#[test]
fn tls_passes_through_the_operators_proxy() {
    let (backends, tunnels) = (Backends::start(&[Backend::Https]), Arc::<Mutex<Vec<String>>>::default());
    let (port, seen) = (backends.port("https"), tunnels.clone());
    let proxy = Loopback::start(move |asked, client| {
        seen.lock().unwrap().push(asked.path.clone());
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        for (from, to) in [(&*client, &server), (&server, &*client)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            thread::spawn(move || std::io::copy(&mut from, &mut to));
        }
    });
    let variables = vec![("HTTPS_PROXY", format!("http://{}", proxy.authority)), ("NO_PROXY", String::new())];
    let t = Tenant::on(Server::start_with("", variables));
    let source = "import https from 'https'; import { json } from 'stream/consumers';
      export default async ({ request: { body: { ca } } }) => {
        const up = await new Promise((resolve, reject) => https.get('https://service.test/a', { ca, servername: 'localhost' }, resolve).on('error', reject));
        return { status: 200, body: (await json(up)).url };
      }";
    t.deploy("f", source, "--allow-host service.test");
    (0..2).for_each(|_| assert_eq!(t.post("/f", "application/json", backends.settings().to_string()).ok(), "/a"));
    assert_eq!(*tunnels.lock().unwrap(), ["service.test:443"]);
}

/// Databases' manuals have people make these, and the web's rules refuse them.
#[test]
fn a_certificate_may_be_its_own_authority_and_have_its_name_only_in_its_subject() {
    let t = Tenant::new();
    let line = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out ca.pem";
    Outcome::of(Command::new("openssl").args(line.split(' ')).current_dir(t.path(""))).succeeded();
    let [chain, key] = ["ca.pem", "key"].map(|name| t.path(name).display().to_string());
    let peer = Server::start(&format!("--tls-cert {chain} --tls-key {key}"));
    // As an editor on Windows saves it.
    t.write("app/ca.pem", format!("\u{feff}{}", fs::read_to_string(&chain).unwrap().replace('\n', "\r\n")));
    t.write("app/index.mjs", FETCHER);
    t.publish("f", "--source-files app -e NODE_EXTRA_CA_CERTS=ca.pem --allow-host localhost --allow-host 127.0.0.1");
    let answers = ask(&t, "/f", [json!([peer.router.replace("127.0.0.1", "localhost")]), json!([peer.router])]);
    let log = t.run("fn log --name f");
    assert!(answers[0] != "failed" && answers[1] == "failed", "{answers:?} {log}");
    assert_contains(&log, "the server's certificate is not for '127.0.0.1' but for localhost");

    // Natively, urllib reads the subject and requests does not.
    let source = format!(
        "import os, ssl, urllib.request, requests
url, ca = '{}/healthz', os.path.dirname(__file__) + '/ca.pem'
def main():
    try:
        urllib.request.urlopen(url, context=ssl.create_default_context(cafile=ca))
    except urllib.error.HTTPError:
        pass
    try:
        return str(requests.get(url, verify=ca))
    except requests.exceptions.SSLError as error:
        return str(error)",
        peer.router.replace("127.0.0.1", "localhost")
    );
    t.write("python/main.py", source).write("python/ca.pem", fs::read(&chain).unwrap());
    t.publish("python", "--source-files python --allow-host localhost");
    assert_contains(&t.get("/python").ok(), "CERTIFICATE_VERIFY_FAILED");
}

#[test]
fn sockets_count_against_the_memory_limit() {
    let t = Tenant::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.write_all(b"x");
        }
    });
    let source = format!(
        "import net from 'net'; import {{ once }} from 'events';
        export default async ({{ request: {{ query }} }}) => {{
          const sockets = [];
          while (sockets.length < 400) {{
            sockets.push(net.connect({{ host: '127.0.0.1', port: {}, allowHalfOpen: true }}));
            await once(sockets.at(-1), 'data');
            if (query.close) sockets.at(-1).destroy();
          }}
          return {{ status: 200 }};
        }}",
        address.port()
    );
    t.deploy("f", &source, &format!("--maxmemory 32 --allow-host {address}"));
    t.get("/f?close=1").ok();
    assert_eq!(t.get("/f").status, 500);
    assert_contains(&t.run("fn log --name f"), "--maxmemory");
}

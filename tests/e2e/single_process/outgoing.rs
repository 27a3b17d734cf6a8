//! JavaScript's outgoing requests, and what --allow-host lets through.

use std::{
    io::{BufRead, BufReader, Write},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use crate::support::{
    Gate, Loopback, Outcome, Server, Tenant, answering, assert_contains, eventually, free_address, respond,
};

const CLIENTS: &str = "
const clients = {
  fetch: async (url) => (await fetch(url)).text(),
  host: (url) => new Promise((resolve, reject) => require('http').get(url, { headers: { host: 'other.test' } }, (response) => response.on('data', resolve)).on('error', reject)),
  http: (url) => new Promise((resolve, reject) => require('http').get(url, (response) => response.on('data', resolve)).on('error', reject)),
};
module.exports = async ({ request: { query } }) => ({ status: 200, body: String(await clients[query.with](query.url).catch((error) => error.message)) });";

fn counting() -> (Loopback, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    let server = Loopback::start(move |_, stream| {
        counted.fetch_add(1, SeqCst);
        respond(stream, 200, "", b"reached");
    });
    (server, count)
}

#[test]
fn every_request_and_redirect_needs_a_grant() {
    let (t, (target, count)) = (Tenant::new(), counting());
    let location = format!("Location: http://{}/\r\n", target.authority);
    let redirector = Loopback::start(move |_, stream| respond(stream, 302, &location, b""));
    let call = |client, server: &Loopback| t.get(&format!("/f?with={client}&url=http://{}/", server.authority)).ok();
    let fix = format!("grant it with --allow-host {}", target.authority);

    t.deploy("f", CLIENTS, &format!("--allow-host {} --allow-host *", redirector.authority));
    for (client, server) in [("fetch", &target), ("http", &target), ("fetch", &redirector)] {
        assert_contains(&call(client, server), &fix);
    }
    assert_eq!(count.load(SeqCst), 0);

    t.run(&format!("fn update --name f --allow-host {} --allow-host {}", redirector.authority, target.authority));
    assert_eq!([call("http", &target), call("fetch", &redirector)], ["reached"; 2]);
}

#[test]
fn a_host_header_is_sent_as_given_and_the_grant_is_checked_on_the_url() {
    let (t, (denied, count)) = (Tenant::new(), counting());
    let echo = Loopback::start(|asked, stream| respond(stream, 200, "", asked.head.as_bytes()));
    t.deploy("f", CLIENTS, &format!("--allow-host {} --allow-host other.test", echo.authority));
    let call = |server: &Loopback| t.get(&format!("/f?with=host&url=http://{}/", server.authority)).ok();
    let head = call(&echo);
    assert_eq!(head.lines().filter(|line| line.starts_with("host:")).collect::<Vec<_>>(), ["host: other.test"]);
    assert_contains(&call(&denied), "--allow-host");
    assert_eq!(count.load(SeqCst), 0);
}

#[test]
fn the_log_says_why_a_connection_failed() {
    let t = Tenant::new();
    let line = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out chain";
    Outcome::of(Command::new("openssl").args(line.split(' ')).current_dir(t.path(""))).succeeded();
    let untrusted =
        Server::start(&format!("--tls-cert {} --tls-key {}", t.path("chain").display(), t.path("key").display()));
    t.deploy("f", CLIENTS, "--allow-host 127.0.0.1");
    for (url, cause) in [
        (format!("http://{}", free_address()), "cannot connect: Connection refused"),
        (untrusted.router.clone(), "the server's certificate is self-signed"),
    ] {
        t.get(&format!("/f?with=fetch&url={url}")).ok();
        assert_contains(&t.run("fn log --name f"), &format!("a request to 127.0.0.1 failed: {cause}"));
    }
}

#[test]
fn granted_requests_go_through_the_operators_proxy_which_alone_sees_its_password() {
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let heads = seen.clone();
    let proxy = Loopback::start(move |asked, stream| {
        heads.lock().unwrap().push(asked.head.clone());
        match &*asked.path {
            "service.test:443" => respond(stream, 403, "", b""),
            "service.test:80" => {
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                let lines = BufReader::new(&*stream).lines().map_while(Result::ok);
                let inner: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                respond(stream, 200, "", inner.join("\n").as_bytes());
            }
            "http://service.test/quoted" => respond(stream, 407, "", asked.head.as_bytes()),
            path => respond(stream, 200, "", path.as_bytes()),
        }
    });
    let url = format!("http://user:secret@{}", proxy.authority);
    let variables = vec![("HTTP_PROXY", url.clone()), ("HTTPS_PROXY", url), ("NO_PROXY", String::new())];
    let (t, (local, _)) = (Tenant::on(Server::start_with("", variables)), counting());
    t.deploy("f", CLIENTS, &format!("--allow-host service.test --allow-host {}", local.authority));
    t.deploy("neighbour", &answering("next door"), "");
    let call = |client: &str, url: &str| t.get(&format!("/f?with={client}&url={url}")).ok();

    assert_contains(&call("fetch", "http://denied.test/"), "--allow-host");
    assert_eq!(call("fetch", &format!("http://{}/", local.authority)), "reached");
    assert_eq!(call("fetch", "http://neighbour.function.internal/"), "next door");
    assert!(seen.lock().unwrap().is_empty());

    assert_eq!(call("fetch", "http://service.test/a"), "http://service.test/a");
    let tunnelled = call("host", "http://service.test/b");
    assert_contains(&tunnelled, "GET /b HTTP/1.1");
    assert_contains(&tunnelled, "host: other.test");
    let refusals = call("fetch", "https://service.test/") + &call("fetch", "http://service.test/quoted");
    let log = t.run("fn log --name f");
    assert_contains(&log, "the operator's proxy failed: it answered 403");
    assert_contains(&log, "the operator's proxy failed: it answered 407");

    let credentials = "dXNlcjpzZWNyZXQ=";
    assert_eq!(seen.lock().unwrap().iter().filter(|head| head.contains(credentials)).count(), 4);
    for text in [tunnelled, refusals, log] {
        assert!(!text.contains(credentials) && !text.contains("secret"), "{text}");
    }
}

#[test]
fn responses_that_are_never_read_do_not_pile_up() {
    let (t, (target, count)) = (Tenant::new(), counting());
    let source = format!(
        "module.exports = async () => {{
           for (let call = 0; call < 1500; call++) {{ const response = await fetch('http://{}'); response.cycle = response; }}
           return {{ status: 200 }};
         }}",
        target.authority
    );
    t.deploy("f", &source, &format!("--allow-host {}", target.authority));
    t.get("/f").ok();
    assert_eq!(count.load(SeqCst), 1500);
}

#[test]
fn wait_until_runs_on_after_the_answer() {
    let (t, gate, (target, count)) = (Tenant::new(), Gate::start(), counting());
    let source = "export default { fetch(request, env, context) {
      const timer = () => new Promise((resolve) => setTimeout(resolve, 1));
      context.waitUntil(fetch(env.GATE).then(timer).then(() => fetch(env.TARGET)));
      return new Response('early');
    } }";
    t.deploy("f", source, &format!("--allow-host {0} --env-var TARGET=http://{0} {1}", target.authority, gate.flags()));
    assert_eq!(t.get("/f").ok(), "early");
    eventually("the work is at the gate", || gate.held() == 1);
    gate.open();
    eventually("the work is done", || count.load(SeqCst) == 1);
}

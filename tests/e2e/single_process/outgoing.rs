//! JavaScript's outgoing requests, and what --allow-host lets through.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use crate::support::{Gate, Loopback, Tenant, assert_contains, eventually, respond};

const CLIENTS: &str = "
const clients = {
  fetch: async (url) => (await fetch(url)).text(),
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

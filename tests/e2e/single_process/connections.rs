//! Clients that stall, trickle, idle or send too much, and slow ones that must keep working.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread::sleep,
    time::Duration,
};

use crate::support::{HELLO, Server, Tenant, assert_contains, at_once, eventually, request, within};

const LARGE: &str = "module.exports = async () => ({ status: 200, body: Buffer.alloc(1e7) });";
const SLOW: &str = "export default { async fetch(request) {
  if (request.method === 'POST') return new Response(`got ${(await request.text()).length}`);
  return new Response(new ReadableStream({ async start(stream) {
    stream.enqueue(new TextEncoder().encode('first'));
    await new Promise((resolve) => setTimeout(resolve, 3000));
    stream.enqueue(new TextEncoder().encode('last'));
    stream.close();
  } }));
} }";
const PAUSE: Duration = Duration::from_millis(100);

fn connect(t: &Tenant) -> TcpStream {
    TcpStream::connect(t.router().replace("http://", "")).unwrap()
}

/// Sends a request's head. Each line of `headers` must end with CRLF.
fn begin(t: &Tenant, method: &str, path: &str, headers: &str) -> TcpStream {
    let mut stream = connect(t);
    write!(stream, "{method} /{}{path} HTTP/1.1\r\nHost: test\r\n{headers}\r\n", t.namespace).unwrap();
    stream
}

/// Reads only the start of the response to a GET.
fn stall(t: &Tenant, path: &str) -> TcpStream {
    let (mut stream, mut start) = (begin(t, "GET", path, ""), [0; 12]);
    stream.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 200");
    stream
}

fn rest_of(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn clients_that_stall_or_trickle_free_their_slots_and_slow_ones_are_served() {
    let t = Tenant::on(Server::start("--client-timeout 2"));
    t.deploy("large", LARGE, "--concurrency 1 --fntimeout 600");
    t.deploy("slow", SLOW, "");
    let stalling = || {
        let _stalled = stall(&t, "/large");
        eventually("the stalled reader's slot is free", || t.get("/large").status == 200);
    };
    let trickling = || {
        let mut stream = begin(&t, "POST", "/slow", "Content-Length: 60000\r\n");
        eventually("the trickling client is dropped", || stream.write_all(b"x").is_err());
    };
    let uploading_slowly = || {
        let mut stream = begin(&t, "POST", "/slow", "Connection: close\r\nContent-Length: 30000\r\n");
        for _ in 0..30 {
            stream.write_all(&[b'x'; 1000]).unwrap();
            sleep(PAUSE);
        }
        assert_contains(&rest_of(stream), "got 30000");
    };
    t.deploy("download", LARGE, "");
    let reading_slowly = || {
        let mut stream = begin(&t, "GET", "/download", "Connection: close\r\n");
        for _ in 0..30 {
            stream.read_exact(&mut [0; 30_000]).unwrap();
            sleep(PAUSE);
        }
        assert!(rest_of(stream).len() > 10_000_000 - 30 * 30_000);
    };
    let listening_to_a_quiet_stream = || assert_eq!(t.get("/slow").ok(), "firstlast");
    let clients: [&(dyn Fn() + Sync); 5] =
        [&stalling, &trickling, &uploading_slowly, &reading_slowly, &listening_to_a_quiet_stream];
    at_once(clients.len(), |index| clients[index]());
}

#[test]
fn idle_connections_make_room_for_new_ones_and_stalled_ones_do_not_delay_a_shutdown() {
    let t = Tenant::on(Server::start("--max-connections 4 --client-timeout 600"));
    t.deploy("f", HELLO, "");
    t.deploy("large", LARGE, "--fntimeout 600");
    let mut unfinished = connect(&t);
    write!(unfinished, "GET / HT").unwrap();
    let idle = [stall(&t, "/f"), stall(&t, "/f"), connect(&t)];
    assert_eq!(t.get("/f").ok(), "hello");
    assert_eq!(idle.map(|stream| rest_of(stream).contains("hello")), [true, true, false]);
    assert_contains(&t.server().process.output(), "--max-connections");

    let (_stalled, mut unfinished) = (stall(&t, "/large"), connect(&t));
    write!(unfinished, "GET / HT").unwrap();
    t.server().process.terminate();
    // This is less than the minute for which a shutdown waits for requests in flight.
    within(Duration::from_secs(45), "the server has stopped", || {
        t.server_mut().process.child.try_wait().unwrap().is_some()
    });
}

#[test]
fn a_client_that_writes_its_whole_body_before_reading_gets_an_early_answer() {
    let (t, body) = (Tenant::on(Server::start("--max-body-mib 1")), vec![b' '; 24 << 20]);
    t.deploy("f", HELLO, "");
    for (path, status) in [("/f", 413), ("/nothing", 404)] {
        let answer = t.post(path, "text/plain", &body[..]);
        assert_eq!((answer.status, answer.header("connection")), (status, "close"));
    }
    assert_contains(&t.api("POST", "/v2/namespaces/@/functions", &body[..]).text, "larger than 2 MiB");
}

#[test]
fn an_address_at_its_limit_loses_new_connections_to_the_routes_until_it_closes_one() {
    let t = Tenant::on(Server::start("--max-connections-per-address 2"));
    t.deploy("f", HELLO, "");
    let [first, _second] = [stall(&t, "/f"), stall(&t, "/f")];
    assert_eq!(rest_of(connect(&t)), "");
    assert_contains(&t.server().process.output(), "--max-connections-per-address");
    let _to_the_api = [(); 2].map(|()| TcpStream::connect(t.server().api.replace("http://", "")).unwrap());
    assert_eq!(t.names("fn"), ["f"]);
    drop(first);
    eventually("the address has room", || request("GET", &t.url("/f"), &[], ()).is_ok());
}

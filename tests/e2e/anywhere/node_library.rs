//! Where the library and the Workers contract differ from Node. single_process/under_node.rs has what is the same.

use crate::support::{Tenant, assert_contains};

#[test]
fn every_built_in_module_can_be_imported() {
    let t = Tenant::new();
    let source = "import { builtinModules } from 'node:module';
      const names = [...builtinModules, 'sea', 'sqlite', 'test', 'test/reporters'];
      for (const name of names) await import(`node:${name}`);
      export default () => ({ status: 200, body: String(names.length) });";
    t.deploy("f", source, "");
    assert!(t.get("/f").ok().parse::<u32>().unwrap() > 60);
}

#[test]
fn what_is_not_supported_says_so_when_it_is_used() {
    let t = Tenant::new();
    let source = "import { spawn } from 'child_process'; import net from 'net'; import { Worker } from 'node:worker_threads';
      import * as http2 from 'node:http2'; import fs from 'fs';
      class Pooled extends Worker {}
      const uses = [() => spawn('ls'), () => net.connect(1), () => new Pooled('a'), () => http2.connect('a'), () => fs.writeFileSync('a', ''), () => fs.readFileSync('/etc/passwd')];
      export default () => ({ status: 200, body: uses.map((use) => { try { use() } catch (error) { return error.message } }) });";
    t.deploy("f", source, "");
    let messages = t.get("/f").json();
    let expected = [
        "child_process.spawn is not supported in Scission's nodejs environment: a function cannot start processes",
        "net.connect is not supported in Scission's nodejs environment: a function has no sockets; use fetch",
        "worker_threads.Worker is not supported",
        "http2.connect is not supported",
        "EROFS: read-only file system (a function can write only to /tmp and its volumes), open 'a'",
        "ENOENT",
    ];
    for (index, part) in expected.into_iter().enumerate() {
        assert_contains(messages[index].as_str().unwrap(), part);
    }
}

#[test]
fn a_worker_gets_a_request_and_must_return_a_response() {
    let t = Tenant::new();
    let source = "export default { greeting: 'hello', async fetch(request: Request, env: { WHO: string }) {
      const { pathname } = new URL(request.url);
      if (pathname === '/echo') return new Response(request.body, { status: 202, headers: request.headers });
      if (pathname === '/throw') throw new Error('on line four');
      return pathname === '/' ? new Response(`${this.greeting} ${env.WHO}`) : 'text';
    } }";
    t.write("f.ts", source).publish("f", "--code f.ts --env-var WHO=world");
    assert_eq!(t.get("/f").ok(), "hello world");
    let large = crate::support::noise(3 << 20, 1);
    let echoed = t.post("/f/echo", "a/b", &large[..]);
    assert!((echoed.status, echoed.header("content-type")) == (202, "a/b") && echoed.bytes == large);
    assert_eq!([t.get("/f/throw").status, t.get("/f/other").status], [500; 2]);
    let log = t.run("fn log --name f");
    assert_contains(&log, "f.ts:4:");
    assert_contains(&log, "its fetch handler returned string; return a Response");
}

#[test]
fn a_fission_function_may_return_a_response() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = async () => Response.json([1], { status: 201 })", "");
    let answer = t.get("/f");
    assert_eq!((answer.status, answer.header("content-type"), &*answer.text), (201, "application/json", "[1]"));
}

//! Where the library and the Workers contract differ from Node. single_process/under_node.rs has what is the same.

use crate::support::{Tenant, assert_contains};

/// Node's public modules. The library is generated from a list of its own, so that list cannot check it.
const NODE_MODULES: &str =
    "assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector inspector/promises
    module net os path path/posix path/win32 perf_hooks process punycode querystring readline readline/promises repl
    sea sqlite stream stream/consumers stream/promises stream/web string_decoder sys test test/reporters timers
    timers/promises tls trace_events tty url util util/types v8 vm wasi worker_threads zlib";

/// Each module that docs/javascript.md says works, an expression that uses it as `m`, and what Node gives for that.
const USES: [(&str, &str, &str); 27] = [
    ("assert", "(() => { try { m.strictEqual(1, 2) } catch (error) { return error.code } })()", "ERR_ASSERTION"),
    ("async_hooks", "((local) => local.run('a', () => local.getStore()))(new m.AsyncLocalStorage())", "a"),
    ("buffer", "m.Buffer.from('hi').toString('hex')", "6869"),
    ("console", "typeof m.log", "function"),
    ("crypto", "m.createHash('md5').update('a').digest('hex')", "0cc175b9c0f1b6a831c399e269772661"),
    ("diagnostics_channel", "m.channel('a').name", "a"),
    ("events", "new m.EventEmitter().on('a', () => {}).emit('a')", "true"),
    ("fs", "(m.writeFileSync('/tmp/a', 'b'), m.readFileSync('/tmp/a', 'utf8'))", "b"),
    ("http", "new m.Agent() instanceof m.Agent", "true"),
    ("https", "new m.Agent() instanceof m.Agent", "true"),
    ("module", "m.isBuiltin('node:fs')", "true"),
    ("net", "m.isIP('127.0.0.1')", "4"),
    ("os", "m.tmpdir()", "/tmp"),
    ("path", "m.join('a', '..', 'b')", "b"),
    ("perf_hooks", "typeof m.performance.now()", "number"),
    ("process", "m.platform", "linux"),
    ("punycode", "m.toASCII('é')", "xn--9ca"),
    ("querystring", "m.stringify({ a: 'b c' })", "a=b%20c"),
    ("readline", "typeof m.promises.createInterface", "function"),
    ("stream", "new Promise((done) => m.Readable.from(['a']).on('data', done))", "a"),
    ("string_decoder", "new m.StringDecoder('utf8').write(Buffer.from('é'))", "é"),
    ("timers", "new Promise((done) => m.setTimeout(done, 0, 'a'))", "a"),
    ("tty", "m.isatty(99)", "false"),
    ("url", "m.fileURLToPath('file:///a%20b')", "/a b"),
    ("util", "m.format('%s!', 'a')", "a!"),
    ("vm", "m.runInNewContext('a + 1', { a: 1 })", "2"),
    ("zlib", "m.gunzipSync(m.gzipSync('a'))", "a"),
];

#[test]
fn every_built_in_module_can_be_imported() {
    let t = Tenant::new();
    let names: Vec<_> = NODE_MODULES.split_whitespace().collect();
    let source = format!(
        "import {{ builtinModules }} from 'node:module';
      for (const name of [...builtinModules, ...{names:?}]) await import(`node:${{name}}`);
      export default () => ({{ status: 200, body: String(builtinModules.length) }});"
    );
    t.deploy("f", &source, "");
    assert!(t.get("/f").ok().parse::<u32>().unwrap() > 56);
}

/// A module that has no implementation can still be imported, since stubs are generated for all of its functions.
#[test]
fn the_documented_modules_are_more_than_stubs() {
    let t = Tenant::new();
    let uses = USES.map(|(name, expression, _)| format!("{name}: (m) => {expression}")).join(",\n");
    let source = format!(
        "const uses = {{ {uses} }};
      export default async ({{ request: {{ query: {{ name }} }} }}) => {{
        const result = import(`node:${{name}}`).then((module) => uses[name](module.default));
        return {{ status: 200, body: await result.then(String, String) }};
      }};"
    );
    t.deploy("f", &source, "");
    for (name, _, expected) in USES {
        assert_eq!(t.get(&format!("/f?name={name}")).ok(), expected, "node:{name}");
    }
}

#[test]
fn what_is_not_supported_says_so_when_it_is_used() {
    let t = Tenant::new();
    let source = "import { spawn } from 'child_process'; import net from 'net'; import { Worker } from 'node:worker_threads';
      import * as http2 from 'node:http2'; import fs from 'fs';
      class Pooled extends Worker {}
      const uses = [() => spawn('ls'), () => net.createServer(), () => new Pooled('a'), () => http2.connect('a'), () => fs.writeFileSync('a', ''), () => fs.readFileSync('/etc/passwd')];
      export default () => ({ status: 200, body: uses.map((use) => { try { use() } catch (error) { return error.message } }) });";
    t.deploy("f", source, "");
    let messages = t.get("/f").json();
    let expected = [
        "child_process.spawn is not supported in Scission's nodejs environment: a function cannot start processes",
        "net.createServer is not supported in Scission's nodejs environment: a function serves only HTTP",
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
fn cryptography_that_is_lacking_says_what_to_use() {
    let t = Tenant::new();
    let source = "import * as c from 'node:crypto';
      const { privateKey } = c.generateKeyPairSync('rsa', { modulusLength: 1024 });
      const ed448 = `-----BEGIN PUBLIC KEY-----\\n${btoa('\\x30\\x43\\x30\\x05\\x06\\x03\\x2b\\x65\\x71\\x03\\x3a'.padEnd(69, '\\0'))}\\n-----END PUBLIC KEY-----\\n`;
      const uses = [
        () => c.privateDecrypt({ key: privateKey, padding: c.constants.RSA_PKCS1_PADDING }, Buffer.alloc(128)),
        () => c.verify(null, Buffer.alloc(1), c.createPublicKey(ed448), Buffer.alloc(114)),
        () => c.createPrivateKey(privateKey.export({ type: 'pkcs8', format: 'pem' }).replaceAll('\\n', '\\\\n')),
        () => c.generateKeyPairSync('dsa', { modulusLength: 1024 }),
        () => c.createCipheriv('aes-128-ocb', Buffer.alloc(16), Buffer.alloc(12)),
        () => c.createDiffieHellman(512),
      ];
      export default () => ({ status: 200, body: uses.map((use) => { try { use() } catch (error) { return error.message } }) });";
    t.deploy("f", source, "");
    let messages = t.get("/f").json();
    let expected = [
        "use OAEP",
        "This ed448 key is not supported",
        "in place of line breaks; replace them",
        "use rsa, ec, ed25519 or x25519",
        "AES in the modes GCM",
        "use createECDH",
    ];
    for (index, part) in expected.into_iter().enumerate() {
        assert_contains(messages[index].as_str().unwrap(), part);
    }
}

#[test]
fn keys_that_were_made_during_loading_work_from_the_snapshot() {
    let t = Tenant::new();
    let source = "import { createCipheriv, generateKeyPairSync, sign, verify } from 'node:crypto';
      const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
      const data = createCipheriv('aes-128-cbc', Buffer.alloc(16), Buffer.alloc(16)).final();
      export default () => {
        const signature = sign('sha256', data, privateKey);
        const isValid = verify('sha256', data, publicKey, signature);
        return { status: isValid ? 200 : 500, body: { key: publicKey.export({ format: 'jwk' }), signature } };
      };";
    t.deploy("f", source, "--onceonly");
    let [first, second] = [t.get("/f"), t.get("/f")].map(|answer| answer.json());
    assert_eq!(first["key"], second["key"]);
    assert_ne!(first["signature"], second["signature"]);
}

#[test]
fn what_packages_test_for_is_absent_but_can_be_imported() {
    let t = Tenant::new();
    let source = "import fs, { lchmod, chmod } from 'node:fs';
      const found = [lchmod, fs.lchmodSync, chmod];
      export default () => ({ status: 200, body: found.map(Boolean).join() });";
    t.deploy("f", source, "");
    assert_eq!(t.get("/f").ok(), "false,false,true");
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
    assert_contains(&log, "the fetch handler returned string; return a Response");
}

#[test]
fn a_fission_function_may_return_a_response() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = async () => Response.json([1], { status: 201 })", "");
    let answer = t.get("/f");
    assert_eq!((answer.status, answer.header("content-type"), &*answer.text), (201, "application/json", "[1]"));
}

#[test]
fn a_request_never_sees_the_store_of_an_earlier_one() {
    let t = Tenant::new();
    let source = "const storage = new (require('async_hooks').AsyncLocalStorage)(), seen = () => storage.getStore();
storage.enterWith('the default');
let release, leftover;
module.exports = async ({ request: { query } }) => {
  if (query.late) await 0;
  if (query.user) storage.enterWith(query.user);
  if (query.leave) leftover = new Promise((resolve) => (release = resolve)).then(seen);
  return { status: 200, body: query.release ? (release(), `${await leftover} ${seen()}`) : seen() };
}";
    t.deploy("f", source, "--concurrency 1");
    for (query, expected) in [
        ("user=alice", "alice"),
        ("", "the default"),
        ("user=alice&late=1&leave=1", "alice"),
        ("", "the default"),
        ("user=bob&release=1", "alice bob"),
    ] {
        assert_eq!(t.get(&format!("/f?{query}")).ok(), expected, "{query}");
    }
}

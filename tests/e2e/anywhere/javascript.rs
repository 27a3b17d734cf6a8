use serde_json::json;

use crate::support::{Tenant, assert_contains, noise};

/// A function whose paths are the given handlers.
fn deploy_cases(t: &Tenant, cases: &str) {
    t.deploy(
        "f",
        &format!(
            "const cases = {{ {cases} }};\nmodule.exports = (context) => cases[context.request.path.slice(1)](context);"
        ),
        "",
    );
}

#[test]
fn the_signature_follows_the_parameter_count() {
    let t = Tenant::new();
    t.deploy("none", "module.exports = () => ({ status: 200, body: 'none' })", "");
    t.deploy("one", "export default async ({ request }) => ({ status: 200, body: request.method })", "");
    t.deploy(
        "two",
        "module.exports = (context, callback) => { setTimeout(callback, 5, 202, 'two', { 'X-A': 'b' }) }",
        "",
    );
    assert_eq!((t.get("/none").ok(), t.get("/one").ok()), ("none".into(), "GET".into()));
    let two = t.get("/two");
    assert_eq!((two.status, &*two.text, two.header("x-a")), (202, "two", "b"));
}

#[test]
fn results_are_sent_as_express_sends_them() {
    let t = Tenant::new();
    deploy_cases(
        &t,
        r#"
        text: () => ({ status: 200, body: 'é\ud800' }),
        object: () => ({ status: 201, body: { a: [1] } }),
        number: () => ({ status: 200, body: 7 }),
        buffer: () => ({ status: 200, body: Buffer.from('6869', 'hex') }),
        typed: () => ({ status: 200, body: 'a,b', headers: { 'Content-Type': 'text/csv', 'Connection': 'close' } }),
        empty: () => ({ status: 204, body: 'dropped' }),
        stream: () => ({ status: 200, body: require('stream').Readable.from(['a', 'b', 'c']) }),
        direct: ({ response }) => { response.status(202).type('json').cookie('a', 'b c', { httpOnly: true }).send('{}'); return {}; },
        later: ({ response }) => { response.write('x'); setTimeout(() => response.end('y'), 5); return {}; },
        moved: ({ response }) => response.redirect('/else where'),
    "#,
    );
    for (path, status, content_type, body) in [
        ("text", 200, "text/html; charset=utf-8", "é\u{fffd}"),
        ("object", 201, "application/json; charset=utf-8", r#"{"a":[1]}"#),
        ("number", 200, "application/json; charset=utf-8", "7"),
        ("buffer", 200, "application/octet-stream", "hi"),
        ("typed", 200, "text/csv; charset=utf-8", "a,b"),
        ("empty", 204, "", ""),
        ("stream", 200, "", "abc"),
        ("direct", 202, "application/json; charset=utf-8", "{}"),
        ("later", 200, "", "xy"),
        ("moved", 302, "text/plain; charset=utf-8", "Found. Redirecting to /else%20where"),
    ] {
        let answer = t.get(&format!("/f/{path}"));
        assert_eq!(
            (answer.status, answer.header("content-type"), &*answer.text),
            (status, content_type, body),
            "{path}"
        );
    }
    assert_eq!(t.get("/f/direct").header("set-cookie"), "a=b%20c; Path=/; HttpOnly");
    let head = t.send("HEAD", "/f/object", &[], ());
    assert_eq!((head.header("content-length"), &*head.text), ("9", ""));
}

#[test]
fn mistakes_give_500_and_the_log_says_why() {
    let t = Tenant::new();
    deploy_cases(
        &t,
        r#"
        rejects: async () => { throw new Error('private detail') },
        nothing: () => undefined,
        unsent: () => ({ body: 'no status' }),
        timer: () => new Promise(() => setTimeout(() => null.x)),
        header: () => ({ status: 200, headers: { 'x-a': 'b\r\nx-evil: 1' } }),
        recursion: function again() { again(); },
        exit: () => process.exit(3),
        fine: () => { Promise.reject(new Error('stray')); return { status: 200 }; },
    "#,
    );
    for (path, cause) in [
        ("rejects", "Error: private detail"),
        ("nothing", "the function returned undefined"),
        ("unsent", "without finishing its response"),
        ("timer", "TypeError"),
        ("header", "Invalid character in header"),
        ("recursion", "RangeError"),
        ("exit", "exited with code"),
    ] {
        let answer = t.get(&format!("/f/{path}"));
        assert_eq!((answer.status, answer.header("x-fission-component")), (500, "function"), "{path}");
        assert!(!answer.text.contains(cause));
        assert_contains(
            &t.run(&format!("fn log --name f --request-id {}", answer.json()["requestId"].as_str().unwrap())),
            cause,
        );
    }
    assert_eq!(t.get("/f/fine").status, 200);
    assert_contains(&t.run("fn log --name f"), "Unhandled rejection: Error: stray");
}

#[test]
fn bodies_are_parsed_by_type_and_raw_body_is_exact() {
    let t = Tenant::new();
    let source = "module.exports = ({ request: { body, rawBody } }) =>
        ({ status: 200, body: { body: Buffer.isBuffer(body) ? 'a buffer' : body, raw: rawBody.toString('base64url') } })";
    t.deploy("f", source, "-e BODY_PARSER_LIMIT=1kb");
    for (content_type, sent, expected) in [
        (
            "application/json; charset=UTF-8",
            &b"{ \"a\":  1 }"[..],
            json!({ "body": { "a": 1 }, "raw": "eyAiYSI6ICAxIH0" }),
        ),
        (
            "application/x-www-form-urlencoded",
            b"a[b]=c+d&e=1&e=2",
            json!({ "body": { "a[b]": "c d", "e": ["1", "2"] }, "raw": "YVtiXT1jK2QmZT0xJmU9Mg" }),
        ),
        ("text/plain", "é".as_bytes(), json!({ "body": "é", "raw": "w6k" })),
        ("application/octet-stream", b"\xff\x00", json!({ "body": "a buffer", "raw": "_wA" })),
        ("image/png", b"\xff\x00", json!({ "raw": "_wA" })),
    ] {
        assert_eq!(t.post("/f", content_type, sent).json(), expected, "{content_type}");
    }
    assert_eq!(t.get("/f").json(), json!({ "raw": "" }));
    assert_eq!(t.post("/f", "application/json", "{").status, 400);
    assert_eq!(t.post("/f", "text/plain", "x".repeat(2000)).status, 413);
}

#[test]
fn a_request_can_be_piped_to_the_response() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = ({ request, response }, _) => { request.pipe(response) }", "");
    let sent = noise(3 << 20, 2);
    assert!(t.post("/f", "image/png", &sent[..1000]).bytes == sent[..1000]);
    assert!(t.post("/f", "application/octet-stream", &sent[..]).bytes == sent);
}

#[test]
fn entry_points_follow_fissions_rules() {
    let t = Tenant::new();
    let module = |name: &str| {
        format!(
            "const as = (body) => () => ({{ status: 200, body }}); module.exports = as('{name}'); module.exports.named = as('{name}.named');"
        )
    };
    for name in ["a", "index", "main", "lib/deep"] {
        t.write(&format!("app/{name}.js"), module(name));
    }
    t.run("fn create --source-files app");
    assert_eq!(t.run("fn test --name app"), "index");
    for (entry_point, expected) in [
        ("a", "a"),
        ("a.named", "a.named"),
        ("a.named.ignored", "a.named"),
        ("main.js", "main"),
        ("lib/deep.named", "lib/deep.named"),
    ] {
        t.run(&format!("fn update --name app --entrypoint {entry_point}"));
        assert_eq!(t.run("fn test --name app"), expected);
    }
    t.write("app/package.json", r#"{ "main": "main.js" }"#).run("fn update --source-files app --entrypoint ''");
    assert_eq!(t.run("fn test --name app"), "main");
    t.run("fn create --code app/a.js --entrypoint whatever.named");
    assert_eq!(t.run("fn test --name a"), "a.named");
}

#[test]
fn module_kinds_mix_whether_built_or_not() {
    let t = Tenant::new();
    t.write("app/package.json", r#"{ "type": "module" }"#)
        .write("app/index.js", "import common, { named } from './common.js'; import data from './data.json' with { type: 'json' }; import { ping } from './ping.mjs';
            const late = await import('./late' + '.js');
            export default () => ({ status: 200, body: [common.fromEsm, named, data.n, ping(2), late.default, import.meta.url].join() });")
        .write("app/common.js", "#!/usr/bin/env node\nsloppy = exports.named = __filename; exports.fromEsm = require('./esm.js').value; return;")
        .write("app/esm.js", "export const value = 'esm';")
        .write("app/ping.mjs", "import { pong } from './pong.mjs'; export const ping = (n) => n ? pong(n - 1) : 'done';")
        .write("app/pong.mjs", "import { ping } from './ping.mjs'; export const pong = (n) => ping(n);")
        .write("app/late.js", "module.exports = 'late';")
        .write("app/data.json", "\u{feff}{ \"n\": 1 }");
    for (name, flag) in [("built", "--source-files"), ("plain", "--deployment-package")] {
        t.publish(name, &format!("{flag} app"));
        assert_eq!(
            t.get(&format!("/{name}")).ok(),
            "esm,/userfunc/deployarchive/common.js,1,done,late,file:///userfunc/deployarchive/index.js"
        );
    }
}

#[test]
fn an_exception_logs_a_stack_in_the_users_own_typescript() {
    let t = Tenant::new();
    t.write("app/index.ts", "import type { Shape } from './types';\nimport { area, Kind } from './lib/area.js';\n\nexport default function handle(): object {\n  const shape: Shape = { kind: Kind.Round };\n  return { status: 200, body: area(shape) };\n}\n")
        .write("app/types.d.ts", "export interface Shape { kind: number }")
        .write("app/lib/area.ts", "interface Unused {\n  a: 1;\n}\nexport enum Kind { Round }\nexport function area(shape: { kind: Kind }): never {\n  throw new RangeError(`no area for ${Kind[shape.kind]}`);\n}\n");
    t.run("fn create --source-files app");
    let stderr = t.fail("fn test --name app", "RangeError: no area for Round\n    at area (lib/area.ts:6:");
    assert_contains(&stderr, "    at handle (index.ts:6:");
}

#[test]
fn the_usual_globals_work() {
    let t = Tenant::new();
    let source = r#"module.exports = async () => {
        const order = [];
        const cancelled = setTimeout(() => order.push('never'), 1);
        clearTimeout(cancelled);
        process.nextTick(() => order.push('tick'));
        setImmediate(() => order.push('immediate'));
        await new Promise((done) => { const timer = setInterval(() => order.push('interval') > 3 && done(clearInterval(timer)), 2); });
        const url = new URL('../b?x=1#h', 'https://Üser.example:443/a/c');
        url.searchParams.append('y', 'a b&');
        console.error('%s has %d', 'format', 2, new Map([[1, { a: 2n }]]));
        return { status: 200, body: [order.join(), url.href, Buffer.concat([Buffer.from('aGk', 'base64'), Buffer.from('é')]).toString('hex'), process.env.A, process.env.HOME] };
    }"#;
    t.deploy("f", source, "-e A=b=c");
    assert_eq!(
        t.get("/f").json(),
        json!([
            "tick,immediate,interval,interval",
            "https://xn--ser-goa.example/b?x=1&y=a+b%26#h",
            "6869c3a9",
            "b=c",
            null
        ])
    );
    assert_contains(&t.run("fn log --name f -d"), "stderr format has 2 Map(1) { 1 => { a: 2n } }");
}

#[test]
fn a_copied_content_encoding_stays_only_on_a_compressed_body() {
    let t = Tenant::new();
    let shared = "const zlib = require('zlib'), text = 'plain words';
      const packed = { gzip: zlib.gzipSync(text), deflate: zlib.deflateSync(text), br: Buffer.from('0b0580706c61696e20776f72647303', 'hex') };
      const bodies = {
        text: (up) => up.text(),
        bytes: async (up) => Buffer.from(await up.arrayBuffer()),
        stream: (up) => up.body,
        piped: (up) => up.body.pipeThrough(new TransformStream()),
        own: (_, coding) => packed[coding],
        ownStream: (_, coding) => new Blob([packed[coding]]).stream(),
      };
      const decoders = { gzip: zlib.createGunzip, deflate: zlib.createInflate, br: zlib.createBrotliDecompress };
      // As node-fetch does, or as axios does, which deletes the label but keeps the length.
      async function decode(how, coding) {
        const up = await new Promise((done) => require('http').get(`http://origin.function.internal/${coding}`, done));
        const body = up.pipe(decoders[coding]()), headers = { ...up.headers };
        if (how === 'unlabelled') delete headers['content-encoding'];
        return { status: 200, headers, body: how === 'zlibBytes' ? Buffer.concat(await body.toArray()) : body };
      }
      async function copy(url) {
        const [how, coding] = url.split('/').slice(-2);
        if (!bodies[how]) return decode(how, coding);
        const up = await fetch(`http://origin.function.internal/${coding}`);
        return { status: 200, headers: Object.fromEntries(up.headers), body: await bodies[how](up, coding) };
      }";
    for (name, export) in [
        (
            "origin",
            "({ request: { path } }) =>
              ({ status: 200, headers: { 'content-encoding': path.slice(1) }, body: packed[path.slice(1)] })",
        ),
        ("worker", "{ fetch: ({ url }) => copy(url).then((it) => new Response(it.body, it)) }"),
        ("fission", "({ request }) => copy(request.url)"),
    ] {
        t.deploy(name, &format!("{shared}\nmodule.exports = {export};"), "");
    }
    for (name, coding) in
        ["worker", "fission"].into_iter().flat_map(|name| ["gzip", "deflate", "br"].map(|coding| (name, coding)))
    {
        for how in ["zlibBytes", "zlibStream", "unlabelled", "text", "bytes", "stream", "piped"] {
            let answer = t.get(&format!("/{name}/{how}/{coding}"));
            assert_eq!(
                (answer.header("content-encoding"), &*answer.text),
                ("", "plain words"),
                "{name} {how} {coding}"
            );
        }
        let packed = t.get(&format!("/origin/{coding}")).bytes;
        for how in ["own", "ownStream"] {
            let answer = t.get(&format!("/{name}/{how}/{coding}"));
            assert_eq!((answer.header("content-encoding"), &answer.bytes), (coding, &packed), "{name} {how} {coding}");
        }
    }
}

#[test]
fn a_timer_calls_a_workers_scheduled_method() {
    let t = Tenant::new();
    let scheduled = "scheduled({ cron, scheduledTime }, env, context) {
        context.waitUntil(new Promise((done) => setTimeout(done, 5)).then(() => {
          if (env.FAIL) throw new Error('late failure');
          console.log('ran', cron, scheduledTime > 1e12);
        }));
      }";
    t.deploy("both", &format!("export default {{ fetch: () => new Response('site'), {scheduled} }}"), "");
    t.deploy("only", &format!("export default {{ {scheduled} }}"), "-e FAIL=1");
    t.run("timer create --function both --cron @yearly");
    t.run("timer run --name both");
    assert_contains(&t.run("fn log --name both"), "ran @yearly true");
    assert_eq!(t.send("GET", "/both", &[("x-fission-timer-name", "both")], ()).ok(), "site");

    t.run("timer create --function only --cron @yearly");
    t.fail("timer run --name only", "failed: 500");
    assert_eq!(t.get("/only").status, 500);
    let log = t.run("fn log --name only");
    assert_contains(&log, "late failure");
    assert_contains(&log, "the export has only a scheduled method");
}

#[test]
fn an_export_that_cannot_respond_fails_the_upload() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = (req, res) => res(200, req.request.method)", "");
    assert_eq!(t.get("/f").ok(), "GET");
    let server = "require('http').createServer()";
    for (source, refusal) in [
        ("module.exports = class { fetch() {} }".into(), "the export is a class"),
        ("setInterval(() => {}, 10)".into(), "the entry point is missing"),
        (format!("{server}.listen(81); {server}.listen(82)"), "the program listens on 81 and 82"),
        (format!("(async () => {{ await 0; null.connect(); {server}.listen(81) }})()"), "TypeError"),
        ("require('https').createServer().listen(443)".into(), "use http.createServer"),
    ] {
        t.write("f.js", source).fail("fn update --name f --code f.js", refusal);
    }
    t.write("f.js", "module.exports = Object.assign((req, res) => res.end(), { fetch: () => new Response('fetch') })");
    t.run("fn update --name f --code f.js");
    assert_eq!(t.get("/f").ok(), "fetch");
}

#[test]
fn an_option_that_cannot_be_heeded_throws() {
    let t = Tenant::new();
    let uses = [
        ("require('vm').createContext({}, { microtaskMode: 'afterEvaluate' })", "its own microtasks is not supported"),
        ("https.get('https://f.function.internal', { checkServerIdentity() {} })", "checkServerIdentity in a call to"),
        ("https.get('https://f.function.internal', { agent: { addRequest() {}, proxy: 'a' } })", "A proxy in a call"),
        ("new WebSocket('ws://f.function.internal')", "as to WebSocket, in a call to another function"),
        ("response.cookie('a', 'b', { signed: true })", "A signed cookie"),
    ];
    let source = format!(
        "const https = require('https');
        module.exports = async ({{ response }}) =>
          ({{ status: 200, body: await Promise.all([{}].map((use) => use().catch(String))) }});",
        uses.map(|(code, _)| format!("async () => {code}")).join(", ")
    );
    t.deploy("f", &source, "");
    let messages = t.get("/f").json();
    for (index, (_, part)) in uses.into_iter().enumerate() {
        assert_contains(&messages[index].to_string(), part);
    }
}

#[test]
fn what_may_differ_from_node_goes_on_with_one_warning() {
    let t = Tenant::new();
    t.deploy("origin", "module.exports = () => ({ status: 200, body: 'a' })", "");
    let source = "const http = require('http');
      class Tuned extends http.Agent { createConnection(...values) { return super.createConnection(...values) } }
      const get = (options) => new Promise((done) =>
        http.get('http://origin.function.internal', options, (up) => done(up.resume().statusCode)));
      module.exports = async () => ({ status: 200, body: [
        await get({ lookup: require('dns').lookup }), await get({ agent: new Tuned() }),
      ] });";
    t.deploy("f", source, "--concurrency 1");
    for _ in 0..2 {
        assert_eq!(t.get("/f").json(), json!([200, 200]));
    }
    let log = t.run("fn log --name f");
    for subject in ["option lookup", "An agent that"] {
        assert_eq!(log.matches(subject).count(), 1, "{subject} in {log}");
    }
}

#[test]
fn a_body_is_decompressed_and_decoded_by_its_charset() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = ({ request }) => ({ status: 200, body: request.body })", "");
    let deflated = b"\x78\x9c\x2b\xc8\x49\xcc\xcc\x53\x28\xcf\x2f\x4a\x29\x06\x00\x1a\x26\x04\x64";
    let send = |coding: &str, body: &[u8]| {
        t.send("POST", "/f", &[("content-type", "text/plain"), ("content-encoding", coding)], body)
    };
    assert_eq!(send("deflate", &deflated[..]).ok(), "plain words");
    assert_eq!([send("deflate", &deflated[..9]).status, send("gzip, br", &deflated[..]).status], [400, 415]);
    assert_eq!(send("none", &b"a"[..]).ok(), "a");
    assert_eq!(t.post("/f", "text/plain; charset=windows-1252", &b"\x80"[..]).ok(), "€");
    for charset in ["binary", "utf_8", "'utf-8'", "UTF-8,text/plain"] {
        assert_eq!(t.post("/f", &format!("text/plain; charset={charset}"), "é").ok(), "é", "{charset}");
    }
}

//! Functions as tools of the Model Context Protocol.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Answer, NpmProject, Outcome, Tenant, assert_contains,
    cluster::{self, CLUSTER},
    node, repository, request,
};

const ENDPOINT: &str = "/v2/namespaces/@/mcp";
const STATELESS: &str = "2026-07-28";

/// A schema with what tidying would damage: empty values, nulls, a whole float, and names that are also fields of specs.
fn awkward_schema() -> Value {
    let properties = json!({
        "any": {},
        "Name": { "type": "string", "default": "", "description": "Zoë's\n  \"name\": #1" },
        "namespace": { "type": ["string", "null"], "default": null, "enum": ["no", "1", "null", null] },
        "size": { "type": "number", "minimum": 1, "multipleOf": 0.5, "examples": [{ "namespace": "default" }] },
    });
    json!({ "type": "object", "properties": properties, "required": [], "additionalProperties": false })
}

fn add_tool(t: &Tenant, name: &str, flags: &str) {
    t.write("tool.mjs", fs::read(repository().join("tests/mcp/tool.mjs")).unwrap());
    t.run(&format!("fn create --name {name} --code tool.mjs --expose-as-mcp --tool-description Obeys {flags}"));
}

fn message(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params }).to_string()
}

fn post(t: &Tenant, headers: &[(&str, &str)], body: &str) -> Answer {
    let authorization = t.authorization();
    request("POST", &t.api_url(ENDPOINT), &[&[("authorization", &*authorization)], headers].concat(), body).unwrap()
}

fn listed(t: &Tenant) -> Value {
    post(t, &[], &message("tools/list", json!({}))).json()["result"]["tools"].take()
}

fn names(tools: &Value) -> Vec<&str> {
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

fn text_of(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

#[test]
fn the_official_sdk_lists_and_calls_tools_with_and_without_a_handshake() {
    let (t, project) = (Tenant::new(), NpmProject::install("tests/mcp"));
    let saved =
        serde_json::to_string_pretty(&awkward_schema()).unwrap().replace(r#""minimum": 1"#, r#""minimum": 1.0"#);
    t.write("schema.json", format!("\u{feff}{}\r\n", saved.replace('\n', "\r\n")));
    add_tool(&t, "f", "--tool-input-schema schema.json");
    let (package, name) = (t.package_of("f"), format!("{}-f", t.namespace));
    t.run(&format!("fn create --name hidden --pkg {package}"));
    // Five of these fill the first page.
    t.write("large.json", json!({ "type": "object", "title": "x".repeat(60_000) }).to_string());
    for large in ["a", "b", "c", "d", "e"] {
        let tool = format!("--tool-name {large} --tool-description Large --tool-input-schema large.json");
        t.run(&format!("fn create --name {large} --pkg {package} {tool}"));
    }
    assert_eq!(names(&listed(&t)), ["a", "b", "c", "d", "e"]);

    let bytes = |media: &str| json!({ "status": 200, "bytes": [137, 80, 0], "headers": { "content-type": media } });
    let calls = json!([
        { "name": name, "arguments": { "Name": "Zoë" } },
        { "name": "a", "arguments": { "status": 404, "body": "no such city" } },
        { "name": "a", "arguments": bytes("image/png") },
        { "name": "a", "arguments": bytes("audio/wav") },
        { "name": "a", "arguments": bytes("application/pdf") },
        { "name": format!("{}-hidden", t.namespace) },
    ]);
    let mut client = node();
    client.arg(project.path("client.mjs")).arg(t.api_url(ENDPOINT)).arg(calls.to_string());
    let printed = Outcome::of(client.env("AUTHORIZATION", t.authorization())).succeeded().stdout;
    let [with_handshake, without]: [Value; 2] = serde_json::from_str(&printed).unwrap();
    for (seen, version) in [(with_handshake, "2025-11-25"), (without, STATELESS)] {
        assert_eq!((&seen["version"], &seen["server"]), (&json!(version), &json!("scission")));
        assert_eq!(names(&seen["tools"]), ["a", "b", "c", "d", "e", &name]);
        assert_eq!(seen["tools"][5], json!({ "name": name, "description": "Obeys", "inputSchema": awkward_schema() }));

        let results = &seen["results"];
        let got: Value = serde_json::from_str(text_of(&results[0])).unwrap();
        assert_eq!((&got["method"], &got["text"]), (&json!("POST"), &json!(r#"{"Name":"Zoë"}"#)));
        assert_eq!(got["headers"]["content-type"], "application/json");
        assert_eq!((&got["headers"]["authorization"], &results[0]["isError"]), (&Value::Null, &json!(false)));
        assert_contains(text_of(&results[1]), "function returned 404: no such city");
        assert_eq!(results[1]["isError"], true);
        assert_eq!(results[2]["content"], json!([{ "type": "image", "mimeType": "image/png", "data": "iVAA" }]));
        assert_eq!(results[3]["content"], json!([{ "type": "audio", "mimeType": "audio/wav", "data": "iVAA" }]));
        let resource = &results[4]["content"][0]["resource"];
        assert_eq!((&resource["mimeType"], &resource["blob"]), (&json!("application/pdf"), &json!("iVAA")));
        assert_eq!(results[5]["code"], -32602, "{}", results[5]);
    }
}

#[test]
fn a_token_reaches_only_its_namespaces_tools_and_a_reader_calls_none() {
    let t = Tenant::new();
    let neighbour = t.neighbour();
    add_tool(&t, "f", "--tool-name ours");
    let token = |tenant: &Tenant, account: &str, flags: &str| match CLUSTER.is_some() {
        true => cluster::token(&tenant.namespace, account),
        false => tenant.run(&format!("token create --name {account} {flags}")).trim().into(),
    };
    let (editor, reader) = (token(&t, "scission-editor", ""), token(&t, "scission-viewer", "--read-only"));
    let stranger = token(&neighbour, "scission-editor", "");
    let ask = |token: &str, path: &str, body: &str| {
        request("POST", &t.api_url(path), &[("authorization", &format!("Bearer {token}"))], body).unwrap()
    };
    let (list, call) = (message("tools/list", json!({})), |name| message("tools/call", json!({ "name": name })));

    for path in ["/mcp", ENDPOINT] {
        let answer = ask(&editor, path, &call("ours"));
        assert!(answer.json()["result"]["isError"] == false && !answer.text.contains(&editor), "{}", answer.text);
        assert_eq!(names(&ask(&reader, path, &list).json()["result"]["tools"]), ["ours"]);
        let refused = ask(&reader, path, &call("ours"));
        assert_eq!((refused.status, &refused.json()["id"]), (403, &json!(7)));
        assert_contains(&refused.text, "you may not create functions/invoke");
        for unknown in [ask("wrong", path, &list), request("POST", &t.api_url(path), &[], &list).unwrap()] {
            assert_eq!((unknown.status, unknown.header("www-authenticate")), (401, "Bearer"));
        }
    }
    assert_eq!(ask(&stranger, "/mcp", &list).json()["result"]["tools"], json!([]));
    assert_contains(&ask(&stranger, "/mcp", &call("ours")).text, "there is no tool");
    let [existing, absent] = ["ours", "absent"].map(|name| ask(&stranger, ENDPOINT, &call(name)));
    assert_eq!((existing.status, &existing.text), (403, &absent.text));
    assert_eq!(t.json("fn describe --name f")["activity"]["requests"], 2);

    let everywhere = match CLUSTER.is_some() {
        true => cluster::token("scission", "scission-editor"),
        false => t.server().token.clone(),
    };
    let unplaced = ask(&everywhere, "/mcp", &list);
    assert_eq!(unplaced.status, 400);
    assert_contains(&unplaced.text, "/v2/namespaces/{namespace}/mcp");
}

#[test]
fn a_call_that_fails_or_passes_a_limit_is_a_result_that_says_so() {
    let t = Tenant::new();
    add_tool(&t, "f", "--tool-name f");
    t.run(&format!(
        "fn create --name hasty --pkg {} --tool-name hasty --tool-description Hasty --fntimeout 1 --streaming",
        t.package_of("f")
    ));
    let call = |name: &str, arguments: Value| {
        post(&t, &[], &message("tools/call", json!({ "name": name, "arguments": arguments }))).json()["result"].take()
    };
    let error = |name: &str, arguments: Value| {
        let result = call(name, arguments);
        assert_eq!(result["isError"], true, "{result}");
        text_of(&result).to_owned()
    };

    let thrown = error("f", json!({ "fails": "hunter2" }));
    let id = thrown.strip_prefix("function invocation failed with status 500 (request ").unwrap().trim_end_matches(')');
    assert_contains(&t.run(&format!("fn log --name f --request-id {id}")), "hunter2");
    assert!(!error("f", json!({ "status": 503, "body": "hunter2" })).contains("hunter2"));
    let excerpt = error("f", json!({ "status": 422, "body": "é", "repeat": 1 << 20 }));
    assert_contains(&excerpt, &format!("function returned 422: {}… (request ", "é".repeat(254)));
    let gzipped = [31, 139, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    for (arguments, complaint) in [
        (json!({ "status": 302, "headers": { "location": "/elsewhere" } }), "failed with status 302"),
        (json!({ "status": 200, "body": "x", "repeat": (1 << 20) + 1 }), "response exceeded 1048576 bytes"),
        (json!({ "status": 200, "bytes": gzipped, "headers": { "content-encoding": "gzip" } }), "must not compress"),
        (json!({ "body": "x".repeat(1 << 20) }), "the arguments exceed 1048576 bytes"),
    ] {
        assert_contains(&error("f", arguments), complaint);
    }
    std::thread::scope(|scope| {
        for when in ["before", "within"] {
            scope.spawn(move || assert_contains(&error("hasty", json!({ "hangs": when })), "timed out"));
        }
    });
    assert_eq!(text_of(&call("f", json!({ "status": 200, "body": "x", "repeat": 1 << 20 }))).len(), 1 << 20);
    assert_eq!(text_of(&call("f", json!({ "status": 204 }))), "");

    let (exact, trace) = (r#"{"n":12345678901234567890123,"x":1.10}"#, format!("00-{0}{0}-{0}-01", "ab".repeat(8)));
    let body = message("tools/call", json!({ "name": "f", "arguments": "EXACT", "_meta": { "traceparent": trace } }));
    let answer = post(&t, &[], &body.replace("\"EXACT\"", exact)).json();
    let got: Value = serde_json::from_str(text_of(&answer["result"])).unwrap();
    assert_eq!(got["text"], exact);
    assert_contains(got["headers"]["traceparent"].as_str().unwrap(), &trace[..35]);
}

#[test]
fn each_version_of_the_protocol_is_spoken_and_a_bad_message_gets_its_error() {
    let t = Tenant::new();
    for (wanted, offered) in [("2025-03-26", "2025-03-26"), ("2025-06-18", "2025-06-18"), ("2099-01-01", "2025-11-25")]
    {
        let answer = post(&t, &[], &message("initialize", json!({ "protocolVersion": wanted })));
        assert_eq!(
            (&answer.json()["result"]["protocolVersion"], answer.header("mcp-session-id")),
            (&json!(offered), "")
        );
    }
    let (ping, notification) =
        (message("ping", json!({})), r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    let pong = json!({ "jsonrpc": "2.0", "id": 7, "result": {} });
    assert_eq!(post(&t, &[], &format!("\u{feff}{ping}\r\n")).json(), pong);
    assert_eq!(post(&t, &[], &format!("[{notification},{ping}]")).json(), json!([pong]));
    for unanswered in [notification.into(), format!("[{notification}]"), pong.to_string()] {
        let answer = post(&t, &[], &unanswered);
        assert_eq!((answer.status, &*answer.text), (202, ""));
    }
    for method in ["GET", "DELETE"] {
        let answer = t.api(method, ENDPOINT, ());
        assert_eq!((answer.status, answer.header("allow")), (405, "POST"));
    }
    assert_eq!(post(&t, &[("origin", "https://example.com")], &ping).status, 403);

    let version = |version| ("mcp-protocol-version", version);
    let stateless = |method: &str, version: &str| {
        let meta = json!({ "io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {} });
        message(method, json!({ "name": "a", "_meta": meta }))
    };
    let (call, calling) = (stateless("tools/call", STATELESS), [version(STATELESS), ("mcp-method", "tools/call")]);
    let named =
        |names: &[&'static str]| calling.into_iter().chain(names.iter().map(|name| ("mcp-name", *name))).collect();
    let cases: [(Vec<_>, String, u16, i32); 21] = [
        (vec![], "{".into(), 400, -32700),
        (vec![], "7".into(), 400, -32600),
        (vec![], "[]".into(), 400, -32600),
        (vec![], ping.replace("2.0", "1.0"), 400, -32600),
        (vec![], ping.replace('7', "null"), 400, -32600),
        (vec![], message("ping", json!([1])), 400, -32600),
        (vec![], " ".repeat((2 << 20) + 1), 413, -32600),
        (vec![], message("resources/list", json!({})), 200, -32601),
        (vec![], message("tools/list", json!({ "cursor": "made up" })), 200, -32602),
        (vec![], message("tools/call", json!({})), 200, -32602),
        (vec![version("2025-06-18")], format!("[{ping}]"), 400, -32600),
        (vec![version("1999-01-01")], ping.clone(), 400, -32022),
        (vec![version(STATELESS)], ping.clone(), 400, -32602),
        (vec![version("2099-01-01")], stateless("server/discover", "2099-01-01"), 400, -32022),
        (vec![version(STATELESS), ("mcp-method", "ping")], stateless("ping", STATELESS), 404, -32601),
        (vec![], call.clone(), 400, -32020),
        (vec![version(STATELESS), ("mcp-method", "tools/list")], call.clone(), 400, -32020),
        (named(&[]), call.clone(), 400, -32020),
        (named(&["b"]), call.clone(), 400, -32020),
        (named(&["a", "b"]), call.clone(), 400, -32020),
        (named(&["=?base64?YQ==?="]), call, 200, -32602),
    ];
    for (headers, body, status, code) in cases {
        let answer = post(&t, &headers, &body);
        assert_eq!((answer.status, &answer.json()["error"]["code"]), (status, &json!(code)), "{headers:?} {body:.200}");
    }
}

#[test]
fn flags_offer_change_and_withdraw_a_tool_and_a_failed_update_keeps_the_old_one() {
    let t = Tenant::new();
    add_tool(&t, "f", "--tool-name lookup");
    let table = t.attempt("fn tools").succeeded();
    assert_eq!(table.stdout, "TOOL    FUNCTION  STATE  DESCRIPTION\nlookup  f         Ready  Obeys\n");
    assert_contains(&table.stderr, &ENDPOINT.replace('@', &t.namespace));
    assert!(
        t.run("fn describe --name f").lines().any(|line| line.starts_with("MCP tool:") && line.ends_with("lookup"))
    );

    t.write("list.json", r#"{"type": "array"}"#).write("cut.json", "{");
    for (flags, complaint) in [
        ("--expose-as-mcp", "(--tool-description) is required"),
        ("--tool-description D --tool-name lookup", "function \"f\" already has the tool name lookup"),
        ("--tool-description D --tool-name 'a b'", "1 to 64 letters"),
        ("--tool-description D --tool-input-schema list.json", r#"needs "type": "object""#),
        ("--tool-description D --tool-input-schema cut.json", "must hold one JSON object"),
        ("--tool-description D --tool-input-schema absent.json", "cannot read the file"),
        ("--tool-description D --expose-as-mcp=false", "leave out either"),
    ] {
        let refused = t.attempt(&format!("fn create --name g --code tool.mjs {flags}"));
        assert!(matches!(refused.code, Some(1 | 2)) && refused.stderr.contains(complaint), "{}", refused.stderr);
    }
    assert_eq!(t.names("fn"), ["f"]);

    let first = json!([{ "name": "lookup", "description": "Obeys", "inputSchema": { "type": "object" } }]);
    t.write("broken.js", "throw new Error('broken')");
    t.fail("fn update --name f --code broken.js --tool-description New --tool-name renamed", "broken");
    assert_eq!(listed(&t), first);
    t.run("fn create --name heir --code tool.mjs --tool-description Heir --tool-name lookup");
    assert_eq!((names(&listed(&t)), &listed(&t)[0]["description"]), (vec!["lookup"], &json!("Heir")));
    t.run("fn delete --name heir");
    t.run("fn update --name f --code tool.mjs --tool-name ''");
    assert_eq!(
        (names(&listed(&t)), &listed(&t)[0]["description"]),
        (vec![&*format!("{}-f", t.namespace)], &json!("New"))
    );
    t.run("fn rollback --name f");
    assert_eq!(listed(&t), first);
    t.run("fn update --name f --expose-as-mcp=false");
    assert_eq!(listed(&t), json!([]));
}

#[test]
fn specs_keep_a_schema_as_it_is_written_and_can_move_a_tools_name() {
    let t = Tenant::new();
    t.run("spec init");
    t.write("schema.json", awkward_schema().to_string());
    add_tool(&t, "f", "--spec --tool-name lookup --tool-input-schema schema.json");
    t.run("spec apply --wait");
    assert_eq!(listed(&t)[0]["inputSchema"], awkward_schema());
    assert_contains(&t.run("spec apply"), "Everything is up to date");

    let fissions = json!({
        "apiVersion": "fission.io/v1",
        "kind": "Function",
        "metadata": { "name": "g" },
        "spec": {
            "environment": { "name": "nodejs" },
            "package": { "packageref": { "name": "f" } },
            "tool": { "Description": "Moved", "InputSchema": awkward_schema(), "toolName": "lookup", "alias": "live" },
        },
    });
    t.write("specs/g.yaml", fissions.to_string());
    t.fail("spec apply --force-namespace", "function \"f\" also has the tool name lookup");

    let both = fs::read_to_string(t.path("specs/function-f.yaml")).unwrap();
    t.write("specs/function-f.yaml", both.rsplit_once("---\n").unwrap().0);
    let refused = t.fail("spec apply --force-namespace", "function \"f\" already has the tool name lookup");
    assert_contains(&refused, "nothing was applied");
    let applied = t.attempt("spec apply --force-namespace --delete --wait").succeeded();
    assert_contains(&applied.stderr, "spec.tool.alias is not supported");
    assert_eq!(listed(&t), json!([{ "name": "lookup", "description": "Moved", "inputSchema": awkward_schema() }]));
}

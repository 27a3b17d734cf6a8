//! Lambda handlers in Python, which must see and answer what they do in JavaScript.

use serde_json::Value;

use super::python::deploy;
use crate::support::{Tenant, assert_contains, eventually};

const ECHO: &str = "import json, os
def lambda_handler(event, context):
    assert 0 < context.get_remaining_time_in_millis() <= 40_000 and context.function_name == 'f'
    assert not [name for name in os.environ if name.startswith('SCISSION_')]
    return {'statusCode': 200, 'body': json.dumps(event)}";
/// These differ between any two requests, or name the function.
const VARYING: [&str; 6] = ["apiId", "requestId", "time", "timeEpoch", "requestTime", "requestTimeEpoch"];

fn comparable(mut event: Value) -> Value {
    for name in VARYING {
        event["requestContext"].as_object_mut().unwrap().remove(name);
    }
    for field in ["headers", "multiValueHeaders"] {
        if let Some(headers) = event.get_mut(field).and_then(Value::as_object_mut) {
            headers.retain(|name, _| !name.starts_with("x-fission-") && name != "traceparent");
        }
    }
    event
}

#[test]
fn events_are_the_same_as_in_javascript() {
    let t = Tenant::new();
    deploy(&t, ECHO, "--fntimeout 40");
    t.deploy(
        "js",
        "export const handler = async (event, context) => ({ statusCode: 200, body: JSON.stringify(event) })",
        "",
    );
    for signature in ["", "lambda-v1"] {
        for name in ["f", "js"] {
            t.run(&format!("fn update --name {name} --signature={signature}"));
        }
        for (media_type, body) in [
            ("application/json", "[\"é\"]".as_bytes()),
            ("application/x-www-form-urlencoded", &b"a=1"[..]),
            ("text/plain", &b"\xff"[..]),
            ("text/plain", &b""[..]),
        ] {
            let headers = [("content-type", media_type), ("cookie", "a=1; b=2"), ("x-tag", "1"), ("x-tag", "2")];
            let [python, javascript] = ["f", "js"]
                .map(|name| t.send("POST", &format!("/{name}/a%20b?x=1&x=%C3%A9+2&y"), &headers, body).json());
            assert_eq!(comparable(python), comparable(javascript));
        }
    }
}

#[test]
fn a_signature_chooses_the_handler_and_must_fit_it() {
    let t = Tenant::new();
    deploy(&t, "def main(): return 'view'\ndef handler(a, b): return 'handler'", "--signature lambda");
    assert_eq!(t.get("/f").ok(), "handler");
    t.fail("fn update --name f --signature asgi", "calls the function with (scope, receive, send)");
}

#[test]
fn results_are_sent_as_api_gateway_sends_them() {
    let t = Tenant::new();
    let source = "async def handler(event, _): return eval(event['body'])";
    deploy(&t, source, "");
    let answer = |result: &str| t.post("/f", "text/plain", result);
    for (result, expected) in [
        ("{'a': [1]}", (200, "application/json", "{\"a\":[1]}")),
        ("None", (200, "application/json", "null")),
        ("{'statusCode': '201', 'body': 'é'}", (201, "text/plain; charset=utf-8", "é")),
        (
            "{'statusCode': 200, 'headers': {'Content-Type': 'a/b'}, 'body': 'aGk=', 'isBase64Encoded': True}",
            (200, "a/b", "hi"),
        ),
    ] {
        let sent = answer(result);
        assert_eq!((sent.status, sent.header("content-type"), &*sent.text), expected);
    }
    assert_eq!(answer("{'statusCode': 204, 'cookies': ['a=1']}").header("set-cookie"), "a=1");
    let expect_failure = |result: &str, cause: &str| {
        assert_eq!(answer(result).status, 500);
        eventually(cause, || t.run("fn log --name f").contains(cause));
    };
    expect_failure("{'statusCode': 200, 'body': {}}", "use json.dumps");
    expect_failure("{'statusCode': 'x'}", "is not a number");
    expect_failure("{'statusCode': 200, 'headers': [1]}", "use a dict");
    expect_failure("event['httpMethod']", "--signature lambda-v1");

    t.run("fn update --name f --signature lambda-v1");
    assert_contains(&answer("{'statusCode': 200, 'body': event['headers']['Content-Type']}").ok(), "text/plain");
    expect_failure("{}", "has no statusCode");
}

//! A stock `wasi:http` component, which knows nothing of Scission. Its query string says what to do.
#![allow(unsafe_code, reason = "generated bindings")]

use std::io::{self, Write};

use wasip2::http::{
    outgoing_handler,
    types::{Fields, IncomingRequest, OutgoingBody, OutgoingRequest, OutgoingResponse, ResponseOutparam, Scheme},
};

struct Component;

impl wasip2::exports::http::incoming_handler::Guest for Component {
    fn handle(request: IncomingRequest, outparam: ResponseOutparam) {
        let path = request.path_with_query().unwrap_or_default();
        let order = path.split_once('?').map_or("", |(_, query)| query);
        if order == "silent" {
            return;
        }
        let (verb, argument) = order.split_once('=').unwrap_or((order, ""));
        let fields = Fields::new();
        if verb.starts_with("length") {
            fields.append("content-length", argument.as_bytes()).expect("a valid header");
        }
        let response = OutgoingResponse::new(fields);
        let body = response.body().expect("a new response has a body");
        ResponseOutparam::set(outparam, Ok(response));
        let mut output = body.write().expect("a new body has a stream");
        let _ = match (verb, argument) {
            ("echo", _) => {
                let input = request.consume().expect("a new request has a body");
                io::copy(&mut input.stream().expect("a new body has a stream"), &mut output).map(drop)
            }
            ("get", authority) => output.write_all(get(authority).as_bytes()),
            ("length-later", _) => {
                std::thread::sleep(std::time::Duration::from_millis(100));
                output.write_all(b"late")
            }
            ("crash-midway", _) => {
                let _ = output.write_all(b"the start");
                std::thread::sleep(std::time::Duration::from_millis(100));
                panic!("asked to crash");
            }
            _ => output.write_all(b"hello from a component"),
        };
        drop(output);
        let _ = OutgoingBody::finish(body, None);
    }
}

fn get(authority: &str) -> String {
    let request = OutgoingRequest::new(Fields::new());
    let _ = (
        request.set_scheme(Some(&Scheme::Http)),
        request.set_authority(Some(authority)),
        request.set_path_with_query(Some("/")),
    );
    let pending = outgoing_handler::handle(request, None).expect("a valid request");
    pending.subscribe().block();
    match pending.get() {
        Some(Ok(Ok(response))) => format!("status {}", response.status()),
        other => format!("{:?}", other.and_then(|result| result.ok()?.err())),
    }
}

wasip2::http::proxy::export!(Component);

//! A stock component that uses `wasi:keyvalue`. Its query string is a verb and its arguments, with commas between them.
#![allow(unsafe_code, reason = "generated bindings")]

use std::io::Write;

use wasi::keyvalue::{
    atomics::{self, Cas, CasError},
    batch,
    store::{self, Bucket, Error},
};
use wasip2::http::types::{Fields, IncomingRequest, OutgoingBody, OutgoingResponse, ResponseOutparam};

wit_bindgen::generate!({
    path: "../../host/sandbox/wit",
    inline: "
        package test:keyvalue;
        world imports {
            import wasi:keyvalue/store@0.2.0-draft2;
            import wasi:keyvalue/atomics@0.2.0-draft2;
            import wasi:keyvalue/batch@0.2.0-draft2;
        }
    ",
    generate_all,
});

struct Component;

impl wasip2::exports::http::incoming_handler::Guest for Component {
    fn handle(request: IncomingRequest, outparam: ResponseOutparam) {
        let path = request.path_with_query().unwrap_or_default();
        let words: Vec<_> = path.split_once('?').map_or("", |(_, query)| query).split(',').collect();
        let answer = act(&words).unwrap_or_else(|error| match error {
            Error::NoSuchStore => "no-such-store".into(),
            Error::AccessDenied => "access-denied".into(),
            Error::Other(message) => format!("other: {message}"),
        });
        let response = OutgoingResponse::new(Fields::new());
        let body = response.body().expect("a new response has a body");
        ResponseOutparam::set(outparam, Ok(response));
        let _ = body.write().expect("a new body has a stream").write_all(answer.as_bytes());
        let _ = OutgoingBody::finish(body, None);
    }
}

fn act(words: &[&str]) -> Result<String, Error> {
    let bucket = store::open(if let ["open", name] = words { name } else { "default" })?;
    let done = |()| String::from("done");
    let strings = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
    match words {
        ["get", key] => bucket.get(key).map(text),
        ["set", key, value] => bucket.set(key, value.as_bytes()).map(done),
        ["delete", key] => bucket.delete(key).map(done),
        ["exists", key] => bucket.exists(key).map(|exists| exists.to_string()),
        ["increment", key, delta] => atomics::increment(&bucket, key, number(delta)).map(|sum| sum.to_string()),
        ["append", key] => append(&bucket, key, false),
        ["append-with-a-rival", key] => append(&bucket, key, true),
        ["get-many", keys @ ..] => {
            let found = batch::get_many(&bucket, &strings(keys))?;
            Ok(found.into_iter().map(|(key, value)| format!("{key}={} ", text(value))).collect())
        }
        ["get-often", key, count] => {
            batch::get_many(&bucket, &vec![key.to_string(); number(count)]).map(|found| found.len().to_string())
        }
        ["set-many", pairs @ ..] => {
            let pairs: Vec<_> = pairs.chunks(2).map(|pair| (pair[0].into(), pair[1].into())).collect();
            batch::set_many(&bucket, &pairs).map(done)
        }
        ["delete-many", keys @ ..] => batch::delete_many(&bucket, &strings(keys)).map(done),
        ["fill", count, key_bytes, value_bytes] => {
            let (width, value): (usize, _) = (number(key_bytes), vec![b'x'; number(value_bytes)]);
            let keys = (0..number::<usize>(count)).map(|index| format!("{index:0width$}"));
            batch::set_many(&bucket, &keys.map(|key| (key, value.clone())).collect::<Vec<_>>()).map(done)
        }
        ["list"] => list(&bucket),
        _ => Ok("opened".into()),
    }
}

/// Adds a dot to the value, and returns the number of tries. A rival writes between the first read and its swap.
fn append(bucket: &Bucket, key: &str, has_rival: bool) -> Result<String, Error> {
    let (mut cas, mut tries) = (Cas::new(bucket, key)?, 1);
    loop {
        let mut value = cas.current()?.unwrap_or_default();
        if has_rival && tries == 1 {
            bucket.set(key, b"rival")?;
        }
        value.push(b'.');
        match atomics::swap(cas, &value) {
            Ok(()) => return Ok(tries.to_string()),
            Err(CasError::CasFailed(next)) => (cas, tries) = (next, tries + 1),
            Err(CasError::StoreError(error)) => return Err(error),
        }
    }
}

/// Returns a line for each page, with its keys less their leading zeros.
fn list(bucket: &Bucket) -> Result<String, Error> {
    let (mut pages, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let page = bucket.list_keys(cursor.as_deref())?;
        pages.push(page.keys.iter().map(|key| key.trim_start_matches('0')).collect::<Vec<_>>().join(","));
        cursor = page.cursor;
        if cursor.is_none() {
            return Ok(pages.join("\n"));
        }
    }
}

fn text(value: Option<Vec<u8>>) -> String {
    value.map_or("none".into(), |bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn number<T: std::str::FromStr>(text: &str) -> T {
    text.parse().ok().expect("a number")
}

wasip2::http::proxy::export!(Component);

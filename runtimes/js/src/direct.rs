//! Bindings for the host's fast path: the `requests` and `replies` interfaces.
#![allow(unsafe_code, reason = "generated bindings")]

wit_bindgen::generate!({ world: "direct", path: "../sdk/wit" });

pub use scission::runtime::replies;

use crate::{JavaScript, engine, exchange::Content, headers};

impl exports::scission::runtime::requests::Guest for JavaScript {
    fn serve(head: String, body: Option<Vec<u8>>) {
        let head = if head.is_ascii() { head } else { headers::as_latin1(head.as_bytes()).into_owned() };
        engine::serve(&head, Content::whole(body.unwrap_or_default()));
    }
}

export!(JavaScript);

//! What the function prints.

use std::io::Write;

use rquickjs::Ctx;
use scission_runtime_sdk::logging;

use crate::{async_context, concurrent, exchange, values::Bytes};

const REQUEST_ID_HEADER: &str = "x-fission-request-id";

/// Writes to stdout or stderr. Leftover work is logged under the request that started it.
pub fn print(ctx: Ctx<'_>, descriptor: u8, Bytes(bytes): Bytes) {
    concurrent::attribute(&ctx);
    let leftover = async_context::leftover_origin(&ctx);
    if let Some(origin) = &leftover {
        let head = origin.get::<String>().unwrap_or_default();
        logging::attribute_to(Some(exchange::header(&head, REQUEST_ID_HEADER).unwrap_or_default()));
    }
    let write = |stream: &mut dyn Write| stream.write_all(&bytes).and_then(|()| stream.flush());
    let _ = if descriptor == 1 { write(&mut std::io::stdout()) } else { write(&mut std::io::stderr()) };
    if leftover.is_some() {
        logging::attribute_to(None);
    }
}

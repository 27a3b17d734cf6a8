//! The loader of a toy language: a function is a file, which is its own answer.

use std::{fs, io::Write, sync::OnceLock};

use scission_runtime_sdk::{Diagnostic, Loader, PACKAGE, Severity, export_loader};
use wasip2::http::types::{Fields, IncomingRequest, OutgoingBody, OutgoingResponse, ResponseOutparam};

static ANSWER: OnceLock<Vec<u8>> = OnceLock::new();

struct Toy;

impl Loader for Toy {
    fn specialize(entry_point: &str) -> Result<(), Vec<Diagnostic>> {
        let files = fs::read_dir(PACKAGE).into_iter().flatten().flatten();
        let file = files.map(|file| file.path()).find(|file| entry_point.is_empty() || file.ends_with(entry_point));
        let text = file.and_then(|file| fs::read(file).ok()).ok_or_else(|| {
            let message = format!("there is no toy named {entry_point}");
            vec![Diagnostic { severity: Severity::Error, message, file: String::new(), line: 0, column: 0 }]
        })?;
        ANSWER.get_or_init(|| [fs::read("/env/prefix.txt").unwrap_or_default(), text].concat());
        Ok(())
    }

    fn handle(_: IncomingRequest, outparam: ResponseOutparam) {
        let response = OutgoingResponse::new(Fields::new());
        let body = response.body().expect("a new response has a body");
        ResponseOutparam::set(outparam, Ok(response));
        let _ = body.write().expect("a new body has a stream").write_all(ANSWER.get().expect("specialized"));
        let _ = OutgoingBody::finish(body, None);
    }
}

export_loader!(Toy);

//! Loads a script, and serves it one request at a time. `server.rs` serves many at once.

mod script;
mod server;

use rhai::EvalAltResult;
use scission_runtime_sdk::{
    Diagnostic, Loader, Request, export_loader,
    wasip2::http::types::{IncomingRequest, ResponseOutparam},
};
use script::{Outcome, SCRIPT, Script};

struct Rhai;

impl Loader for Rhai {
    fn specialize(entry_point: &str) -> Result<(), Vec<Diagnostic>> {
        let file =
            format!("{}.rhai", if entry_point.is_empty() { "main" } else { entry_point.trim_end_matches(".rhai") });
        let script = Script::load(&file).map_err(|failure| vec![diagnostic(&file, *failure)])?;
        if !script.ast.iter_functions().any(|function| function.name == "handle" && function.params.len() == 1) {
            return Err(vec![Diagnostic::error("the script needs a `fn handle(request)`").at(file, 0, 0)]);
        }
        SCRIPT.set(Some(script));
        Ok(())
    }

    /// Snapshots are safe with no work here or in `resume`: no file stays open, and `random` asks the host each time.
    fn suspend() -> bool {
        true
    }

    fn handle(request: IncomingRequest, response: ResponseOutparam) {
        Request::serve(request, response, |request| {
            let mut outcome = script::start(request)?;
            loop {
                match outcome {
                    Outcome::Answer(response) => return Ok(response),
                    Outcome::Wait(delay, then) => {
                        std::thread::sleep(delay);
                        outcome = script::resume(&then)?;
                    }
                }
            }
        });
    }
}

fn diagnostic(file: &str, mut failure: EvalAltResult) -> Diagnostic {
    if let EvalAltResult::ErrorInModule(module, inner, _) = failure {
        return diagnostic(&format!("{module}.rhai"), *inner);
    }
    let place = failure.take_position();
    let [line, column] = [place.line(), place.position()].map(|number| number.unwrap_or(0) as u32);
    Diagnostic::error(failure).at(file, line, column)
}

export_loader!(Rhai);

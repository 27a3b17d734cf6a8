//! Runs a script once, and then calls its `handle(request)` for each request.

use std::{cell::RefCell, env, fs};

use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, Map, Scope, module_resolvers::FileModuleResolver};
use scission_runtime_sdk::{
    Diagnostic, Loader, PACKAGE, Request, Response, export_loader,
    wasip2::{
        http::types::{IncomingRequest, ResponseOutparam},
        random::random::get_random_u64,
    },
};

type Failure = Box<EvalAltResult>;

struct Script {
    engine: Engine,
    ast: AST,
    /// The script's top-level variables, which last as long as the instance.
    scope: Scope<'static>,
}

thread_local! {
    static SCRIPT: RefCell<Option<Script>> = const { RefCell::new(None) };
}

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
        let answer =
            |request| SCRIPT.with_borrow_mut(|script| script.as_mut().ok_or("nothing is loaded")?.call(request));
        Request::serve(request, response, |request| answer(request).map_err(|failure| failure.to_string()));
    }
}

impl Script {
    fn load(file: &str) -> Result<Self, Failure> {
        let mut engine = Engine::new();
        engine.set_max_expr_depths(256, 256).set_module_resolver(FileModuleResolver::new_with_path(PACKAGE));
        engine.register_fn("env", |name: &str| env::var(name).unwrap_or_default());
        engine.register_fn("random", || (get_random_u64() >> 1) as i64);
        engine.register_fn("read_file", read).on_print(|text| println!("{text}"));
        let (ast, mut scope) = (engine.compile(read(&format!("{PACKAGE}/{file}"))?)?, Scope::new());
        engine.run_ast_with_scope(&mut scope, &ast)?;
        Ok(Self { engine, ast, scope })
    }

    fn call(&mut self, Request { method, path, headers, body, .. }: Request) -> Result<Response, Failure> {
        let text = |bytes: &[u8]| Dynamic::from(String::from_utf8_lossy(bytes).into_owned());
        let (path, query) = path.split_once('?').unwrap_or((&path, ""));
        let headers: Map = headers.iter().map(|(name, value)| (name.into(), text(value))).collect();
        let parts = [("method", method.into()), ("path", path.into()), ("query", query.into()), ("body", text(&body))];
        let request: Map =
            parts.into_iter().chain([("headers", headers.into())]).map(|(name, part)| (name.into(), part)).collect();

        let once = CallFnOptions::new().eval_ast(false);
        let answer: Dynamic =
            self.engine.call_fn_with_options(once, &mut self.scope, &self.ast, "handle", (request,))?;
        let Some(mut parts) = answer.clone().try_cast::<Map>() else {
            return Ok(Response::new(200, answer.to_string()));
        };
        let status =
            parts.get("status").map_or(Ok(200), Dynamic::as_int).ok().and_then(|status| status.try_into().ok());
        let body = parts.get("body").map(Dynamic::to_string).unwrap_or_default();
        let headers = parts.remove("headers").and_then(Dynamic::try_cast::<Map>).unwrap_or_default();
        let response = Response::new(status.ok_or("the status is not a number from 200 to 999")?, body);
        Ok(headers.into_iter().fold(response, |response, (name, value)| response.with_header(name, value.to_string())))
    }
}

fn read(path: &str) -> Result<String, Failure> {
    fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}").into())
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

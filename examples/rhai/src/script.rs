//! Runs a script once, and then calls its `handle(request)` for each request.

use std::{cell::RefCell, env, fs, time::Duration};

use rhai::{
    AST, CallFnOptions, Dynamic, Engine, EvalAltResult, FnPtr, Map, Scope, module_resolvers::FileModuleResolver,
};
use scission_runtime_sdk::{PACKAGE, Request, Response, wasip2::random::random::get_random_u64};

pub type Failure = Box<EvalAltResult>;

pub struct Script {
    engine: Engine,
    pub ast: AST,
    /// The script's top-level variables, which last as long as the instance.
    scope: Scope<'static>,
}

/// What a script returned.
pub enum Outcome {
    Answer(Response),
    /// `#{ after: MILLISECONDS, then: CLOSURE }` waits, and then takes what the closure returns.
    Wait(Duration, FnPtr),
}

thread_local! {
    pub static SCRIPT: RefCell<Option<Script>> = const { RefCell::new(None) };
}

pub fn start(request: Request) -> Result<Outcome, String> {
    run(|script| script.call(request))
}

pub fn resume(then: &FnPtr) -> Result<Outcome, String> {
    run(|script| then.call(&script.engine, &script.ast, ()))
}

fn run(call: impl FnOnce(&mut Script) -> Result<Dynamic, Failure>) -> Result<Outcome, String> {
    let returned = SCRIPT.with_borrow_mut(|script| call(script.as_mut().ok_or("nothing is loaded")?));
    returned.and_then(outcome).map_err(|failure| failure.to_string())
}

impl Script {
    pub fn load(file: &str) -> Result<Self, Failure> {
        let mut engine = Engine::new();
        engine.set_max_expr_depths(256, 256).set_module_resolver(FileModuleResolver::new_with_path(PACKAGE));
        engine.register_fn("env", |name: &str| env::var(name).unwrap_or_default());
        engine.register_fn("random", || (get_random_u64() >> 1) as i64);
        engine.register_fn("read_file", read).on_print(|text| println!("{text}"));
        let (ast, mut scope) = (engine.compile(read(&format!("{PACKAGE}/{file}"))?)?, Scope::new());
        engine.run_ast_with_scope(&mut scope, &ast)?;
        Ok(Self { engine, ast, scope })
    }

    fn call(&mut self, Request { method, path, headers, body, .. }: Request) -> Result<Dynamic, Failure> {
        let text = |bytes: &[u8]| Dynamic::from(String::from_utf8_lossy(bytes).into_owned());
        let (path, query) = path.split_once('?').unwrap_or((&path, ""));
        let headers: Map = headers.iter().map(|(name, value)| (name.into(), text(value))).collect();
        let parts = [("method", method.into()), ("path", path.into()), ("query", query.into()), ("body", text(&body))];
        let request: Map =
            parts.into_iter().chain([("headers", headers.into())]).map(|(name, part)| (name.into(), part)).collect();

        let once = CallFnOptions::new().eval_ast(false);
        self.engine.call_fn_with_options(once, &mut self.scope, &self.ast, "handle", (request,))
    }
}

fn outcome(answer: Dynamic) -> Result<Outcome, Failure> {
    let Some(mut parts) = answer.clone().try_cast::<Map>() else {
        return Ok(Outcome::Answer(Response::new(200, answer.to_string())));
    };
    if let Some(after) = parts.get("after") {
        let after = after.as_int().ok().and_then(|millis| u32::try_from(millis).ok());
        let after = Duration::from_millis(after.ok_or("`after` is not a number of milliseconds")?.into());
        let then = parts.remove("then").and_then(Dynamic::try_cast).ok_or("`after` needs a closure in `then`")?;
        return Ok(Outcome::Wait(after, then));
    }
    let status = parts.get("status").map_or(Ok(200), Dynamic::as_int).ok().and_then(|status| status.try_into().ok());
    let body = parts.get("body").map(Dynamic::to_string).unwrap_or_default();
    let headers = parts.remove("headers").and_then(Dynamic::try_cast::<Map>).unwrap_or_default();
    let response = Response::new(status.ok_or("the status is not a number from 200 to 999")?, body);
    let add = |response: Response, (name, value): (_, Dynamic)| response.with_header(name, value.to_string());
    Ok(Outcome::Answer(headers.into_iter().fold(response, add)))
}

fn read(path: &str) -> Result<String, Failure> {
    fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}").into())
}

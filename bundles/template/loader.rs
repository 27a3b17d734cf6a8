//! The loader of a toy language. It runs the rule that the header `x-do` names. Put your own interpreter here.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    env, fs,
};

use scission_runtime_sdk::{
    Diagnostic, Loader, PACKAGE, Request, Response, export_loader,
    wasip2::{
        http::types::{IncomingRequest, ResponseOutparam},
        random::random::get_random_u64,
    },
};

thread_local! {
    static RULES: RefCell<BTreeMap<String, String>> = RefCell::default();
    static DRAWN_WHILE_LOADING: Cell<u64> = const { Cell::new(0) };
    static COUNT: Cell<u64> = const { Cell::new(0) };
}

struct Language;

impl Loader for Language {
    fn specialize(_entry_point: &str) -> Result<(), Vec<Diagnostic>> {
        let rules = fs::read_to_string(format!("{PACKAGE}/rules")).map_err(|error| vec![Diagnostic::error(error)])?;
        let rules = rules.lines().filter_map(|rule| rule.split_once('\t'));
        RULES.set(rules.map(|(word, action)| (word.into(), action.into())).collect());
        DRAWN_WHILE_LOADING.set(get_random_u64());
        Ok(())
    }

    /// This loader holds no open file and no random generator, so it is safe to snapshot.
    fn suspend() -> bool {
        true
    }

    fn handle(request: IncomingRequest, response: ResponseOutparam) {
        Request::serve(request, response, answer);
    }
}

fn answer(request: Request) -> Result<Response, String> {
    let word = request.headers.iter().find(|(name, _)| name == "x-do").map(|(_, value)| String::from_utf8_lossy(value));
    let action = word.and_then(|word| RULES.with_borrow(|rules| rules.get(&*word).cloned()));
    let body = String::from_utf8_lossy(&request.body).into_owned();
    let text = match action.as_deref() {
        Some("echo") => {
            let query = request.path.split_once('?').map_or("", |(_, query)| query);
            return Ok(Response::new(201, body).with_header("x-seen", format!("{} {query}", request.method)));
        }
        Some("variable") => env::var(body).unwrap_or_default(),
        Some("read") => fs::read_to_string(body).map_err(|error| error.to_string())?,
        Some("log") => {
            println!("{body}");
            String::new()
        }
        Some("count") => COUNT.replace(COUNT.get() + 1).to_string(),
        Some("random") => get_random_u64().to_string(),
        Some("loaded") => DRAWN_WHILE_LOADING.get().to_string(),
        _ => return Err("no rule fits".into()),
    };
    Ok(Response::new(200, text))
}

export_loader!(Language);

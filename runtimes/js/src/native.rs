//! The functions that the library calls, as `library/native.d.ts` declares them. Only the core is
//! made at the start; each other group is made when a module first asks for it.

use std::io::Write;

use rquickjs::{Ctx, Function, Object, Result};
use scission_js_modules::ImportKind;

use crate::{codec, event_loop, exchange, io, modules, url, values::Bytes};

macro_rules! functions {
    ($ctx:expr, { $($name:ident: $function:expr),* $(,)? }) => {{
        let object = Object::new($ctx.clone())?;
        $(object.set(stringify!($name), Function::new($ctx.clone(), $function)?)?;)*
        Ok(object)
    }};
}

pub fn core<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    functions!(ctx, {
        group: group,
        library: |ctx: Ctx<'js>, id: String| modules::library_module(&ctx, &id),
        resolve: |ctx: Ctx<'js>, importer: String, specifier: String| modules::resolve(&ctx, &importer, &specifier, ImportKind::Require),
        wrapper: modules::wrapper,
        sourcePlace: |id: String, line: u32, column: u32| Vec::from(<[u32; 2]>::from(modules::source_place(&id, line, column))),
        print: print,
        respond: exchange::respond,
        write: exchange::write,
        finish: exchange::finish,
        fail: exchange::fail,
        body: exchange::body,
    })
}

fn group<'js>(ctx: Ctx<'js>, name: String) -> Result<Object<'js>> {
    match name.as_str() {
        "codec" => functions!(ctx, { encode: codec::encode, decode: codec::decode }),
        "io" => functions!(ctx, { read: io::read, readToEnd: io::read_to_end, wait: event_loop::wait }),
        "process" => functions!(ctx, {
            variables: || std::env::vars().map(|(name, value)| vec![name, value]).collect::<Vec<_>>(),
            exit: |code: i32| -> () { std::process::exit(code) },
        }),
        "timers" => {
            functions!(ctx, { start: event_loop::start_timer, cancel: event_loop::cancel_timer, hold: event_loop::hold_timer })
        }
        "url" => {
            functions!(ctx, { parse: url::parse, set: url::set, decodeForm: url::decode_form, encodeFormPart: url::encode_form_part })
        }
        _ => Err(rquickjs::Error::Unknown),
    }
}

fn print(descriptor: u8, Bytes(bytes): Bytes) {
    let write = |stream: &mut dyn Write| stream.write_all(&bytes).and_then(|()| stream.flush());
    let _ = if descriptor == 1 { write(&mut std::io::stdout()) } else { write(&mut std::io::stderr()) };
}

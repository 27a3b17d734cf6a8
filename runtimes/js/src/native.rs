//! The functions that the library calls, as `library/internal/native.d.ts` declares them. Only the core is
//! made at the start; each other group is made when a module first asks for it.

use rquickjs::{Ctx, Exception, Function, Object, Result, Value};
use scission_js_modules::ImportKind;

use crate::{
    async_context, codec, compression, concurrent, crypto, event_loop,
    exchange::{self, body, response},
    files, idle, intl, io, library, local_time, modules,
    net::{connections, dial, tls},
    outgoing, output, passwords, random, ranges, realms, state, types, url, wasm,
};

const WASM_PAGE_BYTES: usize = 64 * 1024;
/// The host sets this for the loader, and not for the function.
const TIMEOUT_VARIABLE: &str = "SCISSION_TIMEOUT_SECONDS";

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
        library: |ctx: Ctx<'js>, id: String| library::module(&ctx, &id),
        resolve: |ctx: Ctx<'js>, importer: String, specifier: String| modules::resolve(&ctx, &importer, &specifier, ImportKind::Require),
        wrapper: modules::wrapper,
        sourcePlace: |id: String, line: u32, column: u32| Vec::from(<[u32; 2]>::from(modules::source_place(&id, line, column))),
        print: output::print,
        respond: response::respond,
        respondPlainly: response::respond_plainly,
        random: random::next,
        write: response::write,
        finish: response::finish,
        fail: response::fail,
    })
}

fn group<'js>(ctx: Ctx<'js>, name: String) -> Result<Object<'js>> {
    match name.as_str() {
        "bytes" => functions!(ctx, {
            indexOf: ranges::index_of,
            compare: ranges::compare,
            fill: ranges::fill,
            swap: ranges::swap,
            mask: ranges::mask,
            isUtf8: ranges::is_utf8,
            isAscii: ranges::is_ascii,
        }),
        "context" => functions!(ctx, {
            current: async_context::stores,
            swap: async_context::swap_stores,
            enter: async_context::enter_stores,
            capture: async_context::current,
            resume: async_context::resume,
            restore: |context: Value<'js>| drop(async_context::swap(context)),
            head: async_context::head,
        }),
        "codec" => functions!(ctx, {
            encode: codec::encode,
            decode: codec::decode,
            decoder: codec::decoder,
            utf8Length: ranges::utf8_length,
            readUtf8: ranges::read_utf8,
            writeUtf8: ranges::write_utf8,
        }),
        "crypto" => functions!(ctx, {
            hashes: crypto::hashes::hashes,
            hashName: crypto::hashes::hash_name,
            hasher: crypto::hashes::hasher,
            pbkdf2: crypto::hashes::pbkdf2,
            hkdf: crypto::hashes::hkdf,
            scrypt: crypto::hashes::scrypt,
            random: random::secure_bytes,
            equal: crypto::hashes::equal,
        }),
        "ciphers" => functions!(ctx, { start: crypto::ciphers::start, wrapKey: crypto::ciphers::wrap_key }),
        "keys" => functions!(ctx, {
            importKey: crypto::keys::import,
            exportKey: crypto::keys::export,
            fromParts: crypto::keys::from_parts,
            toParts: crypto::keys::to_parts,
            publicKey: crypto::keys::public,
            generate: crypto::keys::generate,
            sign: crypto::keys::sign,
            verify: crypto::keys::verify,
            rsa: crypto::keys::rsa,
            agree: crypto::keys::agree,
        }),
        "certificates" => functions!(ctx, {
            parse: crypto::certificates::parse,
            isSignedBy: crypto::certificates::is_signed_by,
            mayBeIssuedBy: crypto::certificates::may_be_issued_by,
        }),
        "files" => functions!(ctx, {
            open: files::open,
            close: files::close,
            read: files::read,
            write: files::write,
            sync: files::sync,
            truncate: files::truncate,
            setTimes: files::set_times,
            stat: files::stat,
            statOpen: files::stat_open,
            list: files::list,
            readLink: files::read_link,
            change: files::change,
        }),
        "intl" => functions!(ctx, {
            transformLocale: intl::transform_locale,
            collator: intl::collator,
            segment: intl::segment,
            changeCase: intl::change_case,
            calendarDate: intl::calendar_date,
            zoneNames: scission_runtime_sdk::zones::names,
            localZone: local_time::zone,
            zoneOffset: intl::zone_offset,
        }),
        "outgoing" => functions!(ctx, {
            send: outgoing::send,
            receive: outgoing::receive,
            write: io::write,
            finish: io::finish,
            closer: io::closer,
        }),
        "httpClient" => {
            functions!(ctx, { useTls: tls::use_for_requests, tlsFailure: tls::request_failure, isDirect: tls::is_direct })
        }
        "tcp" => functions!(ctx, {
            beforeDialling: event_loop::before_dialling,
            lookUp: dial::look_up,
            addresses: dial::addresses,
            connect: dial::connect,
            finishConnecting: dial::finish_connecting,
            cancel: io::close,
            write: connections::write,
            end: connections::end,
            close: connections::close,
            setReading: connections::set_reading,
            hold: connections::hold,
            keepAlive: connections::keep_alive,
        }),
        "tls" => functions!(ctx, {
            config: tls::config,
            start: tls::start,
            pending: tls::pending,
            receive: tls::receive,
            send: tls::send,
            end: tls::end,
            session: tls::session,
            keyingMaterial: tls::keying_material,
            systemRoots: tls::system_roots,
            closer: io::closer,
        }),
        "types" => functions!(ctx, {
            isProxy: |value: Value<'js>| value.is_proxy(),
            isPromise: |value: Value<'js>| value.is_promise(),
            className: types::class_name,
            promiseDetails: types::promise_details,
            proxyDetails: types::proxy_details,
        }),
        "vm" => {
            functions!(ctx, { evaluator: realms::evaluator, createRealm: realms::create, withTimeout: realms::with_timeout })
        }
        "zlib" => functions!(ctx, {
            deflater: compression::zlib::deflater,
            inflater: compression::zlib::inflater,
            brotliEncoder: compression::brotli::encoder,
            brotliDecoder: compression::brotli::decoder,
            crc32: compression::crc32,
        }),
        "io" => functions!(ctx, {
            read: io::read,
            wait: event_loop::wait,
            linger: exchange::linger,
            finishWork: exchange::ask_to_finish_work,
            watchCaller: exchange::watch_caller,
            receive: body::receive,
            readToEnd: body::read_to_end,
            onReadable: body::on_readable,
            isFull: response::is_full,
            onWritable: response::on_writable,
            unsent: response::unsent,
            upgrade: response::upgrade,
            later: exchange::later,
            isConcurrent: concurrent::is_running,
        }),
        "passwords" => functions!(ctx, { argon2: passwords::argon2, bcrypt: passwords::bcrypt }),
        "process" => functions!(ctx, {
            variables: variables,
            timeoutSeconds: || std::env::var(TIMEOUT_VARIABLE).ok().and_then(|seconds| seconds.parse::<u32>().ok()),
            memory: || core::arch::wasm32::memory_size::<0>() * WASM_PAGE_BYTES,
            nextTick: event_loop::next_tick,
            setTimeZone: local_time::set_zone,
            exit: exit,
        }),
        "state" => functions!(ctx, { getAtOnce: state::get_at_once }),
        "timers" => functions!(ctx, {
            start: event_loop::start_timer,
            cancel: event_loop::cancel_timer,
            hold: event_loop::hold_timer,
            idleTime: idle::milliseconds,
        }),
        "url" => {
            functions!(ctx, { parse: url::parse, set: url::set, decodeForm: url::decode_form, encodeFormPart: url::encode_form_part })
        }
        "wasm" => functions!(ctx, {
            validate: wasm::module::validate,
            compile: wasm::module::compile,
            imports: wasm::module::imports,
            createStore: wasm::store::create,
            recompile: wasm::store::recompile,
            instantiate: wasm::store::instantiate,
            call: wasm::store::call,
            addFunction: wasm::externs::add_function,
            addMemory: wasm::externs::add_memory,
            addTable: wasm::externs::add_table,
            addGlobal: wasm::externs::add_global,
            typeOf: wasm::externs::type_of,
            get: wasm::externs::get,
            set: wasm::externs::set,
            length: wasm::externs::length,
            grow: wasm::externs::grow,
            buffer: wasm::externs::buffer,
        }),
        _ => Err(rquickjs::Error::Unknown),
    }
}

fn variables() -> Vec<Vec<String>> {
    std::env::vars().filter(|(name, _)| name != TIMEOUT_VARIABLE).map(|(name, value)| vec![name, value]).collect()
}

/// Leftover work may not end a serial instance, since another request is using it.
fn exit(ctx: Ctx<'_>, code: i32) -> Result<()> {
    if async_context::leftover_origin(&ctx).is_some() {
        return Err(Exception::throw_message(&ctx, "process.exit was refused, because its own request has ended"));
    }
    connections::flush();
    std::process::exit(code)
}

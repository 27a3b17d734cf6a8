//! Deflate, in its raw, zlib and gzip forms.

use rquickjs::{Ctx, Object, Result};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateError, InflateFlush, Status, Strategy};

use super::{OK, Progress, STREAM_END, Stream, into_object};
use crate::values::{Bytes, throw};

const NEED_DICTIONARY: i32 = 2;
const BUFFER_ERROR: i32 = -5;

pub fn deflater(
    ctx: Ctx<'_>,
    window_bits: i32,
    level: i32,
    mem_level: i32,
    strategy: i32,
    Bytes(dictionary): Bytes,
) -> Result<Object<'_>> {
    // The library panics on settings that zlib refuses.
    let is_valid = matches!((window_bits, level, mem_level), (-15..=-9 | 8..=15 | 25..=31, -1..=9, 1..=9));
    let strategy = Strategy::try_from(strategy).ok().filter(|_| is_valid).ok_or_else(|| refusal(&ctx))?;
    let config = DeflateConfig { level, window_bits, mem_level, strategy, ..DeflateConfig::default() };
    let mut stream = Deflate::new_with_config(config);
    if !dictionary.is_empty() {
        // As in Node, gzip does without the dictionary, which its format cannot name.
        let _ = stream.set_dictionary(&dictionary);
    }
    into_object(ctx, stream)
}

pub fn inflater(ctx: Ctx<'_>, window_bits: i32, Bytes(dictionary): Bytes) -> Result<Object<'_>> {
    if !matches!(window_bits, -15..=-8 | 0 | 8..=16 | 24..=32 | 40..=47) {
        return Err(refusal(&ctx));
    }
    let mut stream = Inflate::new(window_bits >= 0, window_bits.unsigned_abs() as u8);
    // A raw stream has no header to ask for the dictionary.
    if window_bits < 0 && !dictionary.is_empty() {
        stream.set_dictionary(&dictionary).map_err(|_| refusal(&ctx))?;
    }
    into_object(ctx, Inflater { stream, dictionary })
}

fn refusal(ctx: &Ctx<'_>) -> rquickjs::Error {
    throw(ctx, "ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed")
}

fn code_of(status: Status) -> i32 {
    match status {
        Status::Ok => OK,
        Status::StreamEnd => STREAM_END,
        Status::BufError => BUFFER_ERROR,
    }
}

impl Stream for Deflate {
    fn step(&mut self, flush: u8, input: &[u8], output: &mut [u8]) -> Progress {
        let flush = match flush {
            0 => DeflateFlush::NoFlush,
            1 => DeflateFlush::PartialFlush,
            2 => DeflateFlush::SyncFlush,
            3 => DeflateFlush::FullFlush,
            4 => DeflateFlush::Finish,
            _ => DeflateFlush::Block,
        };
        let (had_read, had_written) = (self.total_in(), self.total_out());
        let (code, message) = match self.compress(input, output, flush) {
            Ok(status) => (code_of(status), None),
            Err(error) => (error as i32, Some(error.as_str().into())),
        };
        let (read, written) = ((self.total_in() - had_read) as usize, (self.total_out() - had_written) as usize);
        Progress { read, written, code, message }
    }

    fn set_level(&mut self, level: i32) {
        let _ = Deflate::set_level(self, level.clamp(-1, 9));
    }
}

struct Inflater {
    stream: Inflate,
    dictionary: Vec<u8>,
}

impl Stream for Inflater {
    fn step(&mut self, flush: u8, input: &[u8], output: &mut [u8]) -> Progress {
        let Self { stream, dictionary } = self;
        let flush = if flush == 4 { InflateFlush::Finish } else { InflateFlush::NoFlush };
        let (had_read, had_written) = (stream.total_in(), stream.total_out());
        let mut result = stream.decompress(input, output, flush);
        if matches!(result, Err(InflateError::NeedDict { .. }))
            && !dictionary.is_empty()
            && stream.set_dictionary(dictionary).is_ok()
        {
            result = stream.decompress(&input[(stream.total_in() - had_read) as usize..], output, flush);
        }
        let (code, message) = match result {
            Ok(status) => (code_of(status), None),
            Err(InflateError::NeedDict { .. }) if dictionary.is_empty() => {
                (NEED_DICTIONARY, Some("Missing dictionary"))
            }
            Err(InflateError::NeedDict { .. }) => (NEED_DICTIONARY, Some("Bad dictionary")),
            Err(error) => (zlib_rs::ReturnCode::from(error) as i32, stream.error_message().or(Some(error.as_str()))),
        };
        let (read, written) = ((stream.total_in() - had_read) as usize, (stream.total_out() - had_written) as usize);
        Progress { read, written, code, message: message.map(Into::into) }
    }
}

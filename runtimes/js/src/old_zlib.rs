//! Compression, a chunk at a time.

use std::cell::RefCell;

use brotli::{BrotliDecompressStream, BrotliResult, BrotliState, enc::StandardAlloc};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use rquickjs::{Ctx, Function, Result, convert::List};

use crate::values::{Bytes, throw};

const WINDOW_BITS: u8 = 15;
/// The most output of one step, so that a small input that inflates hugely still streams.
const STEP_BYTES: usize = 256 * 1024;

enum Coder {
    Deflate(Compress),
    Inflate(Decompress),
    Brotli(Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>),
}

/// See `Coder` in `library/internal/native.d.ts`.
pub fn coder<'js>(ctx: Ctx<'js>, format: String, level: Option<u32>) -> Result<Function<'js>> {
    let coder = RefCell::new(match (format.as_str(), level.map(|level| Compression::new(level.min(9)))) {
        ("brotli", _) => {
            Coder::Brotli(Box::new(BrotliState::new(Default::default(), Default::default(), Default::default())))
        }
        ("gzip", Some(level)) => Coder::Deflate(Compress::new_gzip(level, WINDOW_BITS)),
        ("gzip", None) => Coder::Inflate(Decompress::new_gzip(WINDOW_BITS)),
        (format, Some(level)) => Coder::Deflate(Compress::new(level, format == "deflate")),
        (format, None) => Coder::Inflate(Decompress::new(format == "deflate")),
    });
    Function::new(ctx, move |ctx: Ctx<'js>, Bytes(input): Bytes, flush: u8| {
        let mut output = vec![0; STEP_BYTES];
        let stepped = coder.borrow_mut().step(&input, &mut output, flush);
        let (read, written, has_ended) = stepped.map_err(|why| throw(&ctx, "Z_DATA_ERROR", why))?;
        output.truncate(written);
        Result::Ok(List((Bytes(output), read, has_ended, written == STEP_BYTES)))
    })
}

impl Coder {
    /// Returns how much it read and wrote, and whether the stream has ended. `flush` is zlib's number.
    fn step(
        &mut self,
        input: &[u8],
        output: &mut [u8],
        flush: u8,
    ) -> std::result::Result<(usize, usize, bool), String> {
        let progress = |before: [u64; 2], after: [u64; 2], status| {
            ((after[0] - before[0]) as usize, (after[1] - before[1]) as usize, status == Status::StreamEnd)
        };
        match self {
            Self::Deflate(stream) => {
                let flush = match flush {
                    0 => FlushCompress::None,
                    3 => FlushCompress::Full,
                    4 => FlushCompress::Finish,
                    _ => FlushCompress::Sync,
                };
                let before = [stream.total_in(), stream.total_out()];
                let status = stream.compress(input, output, flush).map_err(|error| error.to_string())?;
                Ok(progress(before, [stream.total_in(), stream.total_out()], status))
            }
            Self::Inflate(stream) => {
                let before = [stream.total_in(), stream.total_out()];
                let status = stream.decompress(input, output, FlushDecompress::None);
                let status = status.map_err(|error| error.message().unwrap_or("invalid compressed data").to_owned())?;
                Ok(progress(before, [stream.total_in(), stream.total_out()], status))
            }
            Self::Brotli(state) => {
                let (mut unread, mut room, mut read, mut written) = (input.len(), output.len(), 0, 0);
                match BrotliDecompressStream(
                    &mut unread,
                    &mut read,
                    input,
                    &mut room,
                    &mut written,
                    output,
                    &mut 0,
                    state,
                ) {
                    BrotliResult::ResultFailure => Err("Decompression failed".into()),
                    result => Ok((read, written, matches!(result, BrotliResult::ResultSuccess))),
                }
            }
        }
    }
}

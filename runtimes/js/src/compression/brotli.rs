//! Brotli.

use brotli::{
    BrotliDecompressStream, BrotliResult, BrotliState,
    enc::{
        StandardAlloc,
        encode::{BrotliEncoderOperation as Operation, BrotliEncoderParameter as Parameter, BrotliEncoderStateStruct},
    },
};
use rquickjs::{Ctx, Object, Result, convert::List};

use super::{OK, Progress, STREAM_END, Stream, into_object};

/// By the numbers of Brotli's C API.
const PARAMETERS: [Parameter; 7] = [
    Parameter::BROTLI_PARAM_MODE,
    Parameter::BROTLI_PARAM_QUALITY,
    Parameter::BROTLI_PARAM_LGWIN,
    Parameter::BROTLI_PARAM_LGBLOCK,
    Parameter::BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
    Parameter::BROTLI_PARAM_SIZE_HINT,
    Parameter::BROTLI_PARAM_LARGE_WINDOW,
];

type Encoder = Box<BrotliEncoderStateStruct<StandardAlloc>>;
type Decoder = Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>;

pub fn encoder(ctx: Ctx<'_>, parameters: Vec<List<(usize, f64)>>) -> Result<Option<Object<'_>>> {
    let mut encoder = Encoder::new(BrotliEncoderStateStruct::new(StandardAlloc::default()));
    // The two parameters that follow these only tune how distances are coded.
    let is_valid = (parameters.into_iter())
        .all(|List((key, value))| PARAMETERS.get(key).is_none_or(|key| encoder.set_parameter(*key, value as u32)));
    is_valid.then(|| into_object(ctx, encoder)).transpose()
}

pub fn decoder(ctx: Ctx<'_>) -> Result<Object<'_>> {
    into_object(ctx, Decoder::new(BrotliState::new(Default::default(), Default::default(), Default::default())))
}

impl Stream for Encoder {
    fn step(&mut self, flush: u8, input: &[u8], output: &mut [u8]) -> Progress {
        let operation = match flush {
            0 => Operation::BROTLI_OPERATION_PROCESS,
            1 => Operation::BROTLI_OPERATION_FLUSH,
            2 => Operation::BROTLI_OPERATION_FINISH,
            _ => Operation::BROTLI_OPERATION_EMIT_METADATA,
        };
        let (mut unread, mut room, mut read, mut written) = (input.len(), output.len(), 0, 0);
        let has_worked = self.compress_stream(
            operation,
            &mut unread,
            input,
            &mut read,
            &mut room,
            output,
            &mut written,
            &mut None,
            &mut |_, _, _, _| {},
        );
        let (code, message) = match has_worked {
            true => (if self.is_finished() { STREAM_END } else { OK }, None),
            false => (-1, Some("ERR_BROTLI_COMPRESSION_FAILED".into())),
        };
        Progress { read, written, code, message }
    }
}

impl Stream for Decoder {
    fn step(&mut self, _: u8, input: &[u8], output: &mut [u8]) -> Progress {
        let (mut unread, mut room, mut read, mut written) = (input.len(), output.len(), 0, 0);
        let result =
            BrotliDecompressStream(&mut unread, &mut read, input, &mut room, &mut written, output, &mut 0, self);
        let (code, message) = match result {
            BrotliResult::ResultFailure => (self.error_code as i32, Some(format!("{:?}", self.error_code))),
            BrotliResult::ResultSuccess => (STREAM_END, None),
            _ => (OK, None),
        };
        Progress { read, written, code, message }
    }
}

//! Strings to bytes and back, in Node's encodings. In interpreted JavaScript these loops are slow.

use std::cell::RefCell;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use encoding_rs::{DecoderResult, Encoding};
use rquickjs::{Ctx, FromJs, Function, IntoJs, Result, Value, convert::List};

use crate::values::{Bytes, Text, Units};

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Encodes text as bytes. Like Node, it converts what it can of malformed text instead of failing.
pub fn encode<'js>(ctx: Ctx<'js>, string: Value<'js>, encoding: String) -> Result<Bytes> {
    let units = || Units::from_js(&ctx, string.clone()).map(|Units(units)| units.into_iter());
    Ok(Bytes(match encoding.as_str() {
        "latin1" => units()?.map(|unit| unit as u8).collect(),
        "utf16le" => units()?.flat_map(u16::to_le_bytes).collect(),
        _ => encode_text(Text::from_js(&ctx, string)?, &encoding),
    }))
}

fn encode_text(Text(text): Text, encoding: &str) -> Vec<u8> {
    match encoding {
        "hex" => text.as_bytes().chunks_exact(2).map_while(|pair| hex::decode(pair).ok()?.pop()).collect(),
        "base64" | "base64url" => {
            let digits = text.bytes().take_while(|byte| *byte != b'=').filter_map(|byte| match byte {
                b'-' | b'+' => Some(b'+'),
                b'_' | b'/' => Some(b'/'),
                other => other.is_ascii_alphanumeric().then_some(other),
            });
            let mut digits: Vec<_> = digits.collect();
            digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
            LENIENT_BASE64.decode(digits).unwrap_or_default()
        }
        _ => text.into(),
    }
}

pub fn decode(ctx: Ctx<'_>, Bytes(bytes): Bytes, encoding: String) -> Result<Value<'_>> {
    let text = match encoding.as_str() {
        "utf16le" => return Units(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()).into_js(&ctx),
        "ascii" => bytes.into_iter().map(|byte| char::from(byte & 0x7f)).collect(),
        "hex" => hex::encode(bytes),
        "base64" => BASE64_STANDARD.encode(bytes),
        "base64url" => BASE64_URL_SAFE_NO_PAD.encode(bytes),
        "latin1" => bytes.into_iter().map(char::from).collect(),
        _ => {
            String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
        }
    };
    text.into_js(&ctx)
}

/// Returns the encoding's name and a function that decodes a stream's chunks, for `TextDecoder`. In fatal mode, that
/// function returns nothing for malformed bytes. It resets after the last chunk.
pub fn decoder(
    ctx: Ctx<'_>,
    label: String,
    is_fatal: bool,
    keeps_bom: bool,
) -> Result<Option<List<(String, Function<'_>)>>> {
    let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else { return Ok(None) };
    let state = RefCell::new(None);
    let decode = Function::new(ctx, move |Bytes(bytes): Bytes, is_last: bool| {
        let mut decoder = state.take().unwrap_or_else(|| match keeps_bom {
            true => encoding.new_decoder_without_bom_handling(),
            false => encoding.new_decoder_with_bom_removal(),
        });
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
        if !is_fatal {
            let _ = decoder.decode_to_string(&bytes, &mut text, is_last);
        } else if decoder.decode_to_string_without_replacement(&bytes, &mut text, is_last).0
            != DecoderResult::InputEmpty
        {
            return None;
        }
        state.replace((!is_last).then_some(decoder));
        Some(text)
    })?;
    Ok(Some(List((encoding.name().to_lowercase(), decode))))
}

//! Reading YAML files as people save them.

use std::{io::Read, path::Path};

use anyhow::{Result, anyhow, ensure};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::Spanned;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// The file's documents, each with where its parts are. `-` is stdin.
pub fn read(path: &Path) -> Result<Vec<(Value, Lines)>> {
    let text = text_of(path)?;
    let values = parse(&text, true)?;
    let lines =
        parse::<Lines>(&text, true).unwrap_or_default().into_iter().chain(std::iter::repeat_with(Lines::default));
    Ok(values.into_iter().zip(lines).collect())
}

/// The file's documents, with errors that quote no line.
pub fn read_secret(path: &Path) -> Result<Vec<Value>> {
    parse(&text_of(path)?, false)
}

/// `-` is stdin.
pub fn read_up_to(path: &Path, most: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.to_str() {
        Some("-") => std::io::stdin().take(most).read_to_end(&mut bytes)?,
        _ => std::fs::File::open(path)?.take(most).read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}

pub fn text_of(path: &Path) -> Result<String> {
    let bytes = read_up_to(path, MAX_FILE_BYTES + 1)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is larger than {} MiB; split it", MAX_FILE_BYTES >> 20);
    // A byte-order mark chooses UTF-16, as PowerShell writes it.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed && !text.contains('\0'), "it is not UTF-8 text; save it as UTF-8");
    Ok(text.into_owned())
}

fn parse<T: DeserializeOwned>(text: &str, may_quote: bool) -> Result<Vec<T>> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: may_quote };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let message = error.to_string().replace("<input>:", "");
        let pasted = text.lines().zip(1..).find(|(line, _)| line.contains('\u{a0}'));
        let hint = pasted
            .map(|(_, number)| format!("\nLine {number} has a non-breaking space; type a plain one in its place."));
        anyhow!("{}{}", message.trim_start_matches("error: "), hint.unwrap_or_default())
    })
}

/// The line of each field or item of a value, and then of what that holds.
#[derive(Default, Clone)]
pub struct Lines(Vec<(String, u64, Lines)>);

impl Lines {
    /// The line of as much of the dotted path as is there, or else the first.
    pub fn of(&self, path: &str) -> u64 {
        let (mut line, mut within) = (self.0.first().map_or(1, |(_, line, _)| *line), self);
        for step in path.split('.') {
            let Some((_, found, inner)) = within.0.iter().find(|(name, ..)| name == step) else { break };
            (line, within) = (*found, inner);
        }
        line
    }
}

impl<'de> Deserialize<'de> for Lines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Lines {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str),
        visit_unit(),
        visit_none()
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.push((self.0.len().to_string(), item.referenced.line(), item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((name, inner)) = fields.next_entry::<Spanned<String>, Self>()? {
            self.0.push((name.value, name.referenced.line(), inner));
        }
        Ok(self)
    }
}

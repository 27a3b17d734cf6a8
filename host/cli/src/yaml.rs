//! Reading YAML files together with their line numbers, so that errors can point to a line.

use std::path::Path;

use anyhow::Result;
use scission_server::yaml::{parse, text_of};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::Spanned;

/// Returns the file's documents, each with the line numbers of its fields. `-` means stdin.
pub fn read(path: &Path) -> Result<Vec<(Value, Lines)>> {
    let text = text_of(path)?;
    let values = parse(&text, true)?;
    let lines =
        parse::<Lines>(&text, true).unwrap_or_default().into_iter().chain(std::iter::repeat_with(Lines::default));
    Ok(values.into_iter().zip(lines).collect())
}

/// The name, line number and children of each field or item of a YAML value.
#[derive(Default, Clone)]
pub struct Lines(Vec<(String, u64, Lines)>);

impl Lines {
    /// Returns the line of the deepest part of the dotted path that exists, or else the value's first line. Case is
    /// ignored, because a field of Fission's may have been respelt.
    pub fn of(&self, path: &str) -> u64 {
        let (mut line, mut within) = (self.0.first().map_or(1, |(_, line, _)| *line), self);
        for step in path.split('.') {
            let Some((_, found, inner)) = within.0.iter().find(|(name, ..)| name.eq_ignore_ascii_case(step)) else {
                break;
            };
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

//! Turning a failure to load into a diagnostic that points at the user's own code.

use std::fmt::Display;

use rquickjs::{Ctx, Error};
use scission_js_modules::{is_dependency, stack};
use scission_runtime_sdk::{Diagnostic, Severity};

use crate::{engine::hook, package, values::Text};

pub fn at(file: &str, (line, column): (u32, u32), message: impl Display) -> Diagnostic {
    Diagnostic { severity: Severity::Error, message: message.to_string(), file: file.into(), line, column }
}

pub fn general(message: impl Display) -> Diagnostic {
    in_file("", message)
}

pub fn in_file(file: &str, message: impl Display) -> Diagnostic {
    at(file, (0, 0), message)
}

fn source(id: &str) -> String {
    package::open().and_then(|package| package.source(id)).unwrap_or_default()
}

/// Points at the first place where the file exports anything.
pub fn at_exports(id: &str, message: &str) -> Diagnostic {
    let found = source(id).lines().zip(1..).find_map(|(text, line)| {
        let code = text.trim_start();
        let is_export = ["export", "module.exports"].iter().any(|start| code.starts_with(start));
        is_export.then(|| (line, (text.len() - code.len()) as u32 + 1))
    });
    at(id, found.unwrap_or((1, 1)), message)
}

pub fn thrown(ctx: &Ctx<'_>, error: Error, entry: &str) -> Diagnostic {
    let value = error.is_exception().then(|| ctx.catch());
    let described = value.and_then(|value| hook(ctx, "describe").and_then(|describe| describe.call((value,))).ok());
    let Some(Text(description)) = described else { return in_file(entry, error) };

    let frames: Vec<_> = stack::frames(&description).collect();
    let Some(&(file, line, column)) = frames.iter().find(|(file, ..)| !is_dependency(file)).or(frames.first()) else {
        // A missing export is found while linking, when no code is running.
        let exporter = description.split_once("' in module '").and_then(|(_, rest)| rest.split('\'').next());
        let importer = exporter.and_then(|exporter| package::open().ok()?.importer_of(exporter));
        let (file, place) = importer.unwrap_or((entry, (0, 0)));
        return at(file, place, description);
    };
    let place = (line, column_to_show(file, line, column));
    // A trace with a single frame only repeats the diagnostic's location.
    match description.split_once("\n    at ").filter(|_| frames.len() == 1) {
        Some((message, _)) => at(file, place, message),
        None => at(file, place, &description),
    }
}

/// QuickJS counts bytes, though TypeScript's mappings count characters. It also places an error
/// that is being constructed at its last argument, where people expect the `new`.
fn column_to_show(file: &str, line: u32, column: u32) -> u32 {
    let source = source(file);
    let Some(text) = source.lines().nth(line.saturating_sub(1) as usize) else { return column };
    let offset = column.saturating_sub(1) as usize;
    let offset = match scission_js_modules::needs_transform(file) {
        true => text.char_indices().nth(offset).map_or(text.len(), |(offset, _)| offset),
        false => text.floor_char_boundary(offset),
    };
    let construction = text[..offset].rfind("throw new ").filter(|start| !text[*start..offset].contains(';'));
    text[..construction.map_or(offset, |start| start + "throw ".len())].chars().count() as u32 + 1
}

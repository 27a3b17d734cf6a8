//! `--flag=true` and `--flag=false`, which Fission's CLI takes for every boolean flag. They are rewritten before clap
//! sees them, so that a flag that is false also counts as absent in clap's rules about which flags go together.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};

pub fn normalize(cli: &Command, mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut command, mut kept) = (cli, Vec::from_iter(words.next()));
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default().to_owned();
        command = command.find_subcommand(&text).unwrap_or(command);
        let (flag, value) = text.split_once('=').map_or((text.as_str(), None), |(flag, value)| (flag, Some(value)));
        let arg = command.get_arguments().chain(cli.get_arguments()).find(|arg| is_spelt(arg, flag));
        match (arg, value.map(boolean)) {
            (Some(arg), Some(Some(is_set))) if matches!(arg.get_action(), ArgAction::SetTrue) => {
                kept.retain(|earlier| !earlier.to_str().is_some_and(|earlier| is_spelt(arg, earlier)));
                kept.extend(is_set.then(|| OsString::from(flag)));
            }
            // These are the flags that an update can turn off, so clap is given their value.
            (Some(arg), Some(Some(is_set))) if arg.is_require_equals_set() => {
                kept.push(format!("{flag}={is_set}").into());
            }
            // The next word is this flag's value, whatever it looks like.
            (Some(arg), None) if arg.get_action().takes_values() && !arg.is_require_equals_set() => {
                kept.push(word);
                kept.extend(words.next());
            }
            _ if text == "--" => {
                kept.push(word);
                kept.extend(words.by_ref());
            }
            _ => kept.push(word),
        }
    }
    kept
}

fn is_spelt(arg: &Arg, flag: &str) -> bool {
    match flag.strip_prefix("--") {
        Some(long) => arg.get_long() == Some(long) || arg.get_all_aliases().is_some_and(|all| all.contains(&long)),
        None => arg.get_short().is_some_and(|short| flag.chars().eq(['-', short])),
    }
}

/// Reads the spellings that Go's `strconv.ParseBool` does.
fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

//! `.env` files: reading one as variables, and noticing one in a package.

use std::path::Path;

use scission_model::Variable;
use scission_server::yaml::text_of;

use crate::output;

pub const DOTENV_FILE: &str = ".env";
/// The endings, after `.env.`, of files that show which variables there are, without their real values.
const SAMPLES: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Returns a warning if a package with these files has a `.env`, or a variant such as `.env.local`. Only the top two
/// levels count, since deeper files often belong to dependencies.
pub fn dotenv_warning(files: &[String]) -> Option<String> {
    let is_dotenv = |file: &&String| match file.rsplit('/').next().and_then(|name| name.strip_prefix(DOTENV_FILE)) {
        Some("") => true,
        Some(rest) => rest.starts_with('.') && !SAMPLES.iter().any(|sample| rest.ends_with(sample)),
        None => false,
    };
    let file = files.iter().filter(|file| file.matches('/').count() < 2).find(is_dotenv)?;
    Some(format!(
        "{file} is uploaded with the code, so whoever can read the package can read it; list it in .scissionignore, and use --env-var or a secret"
    ))
}

/// Returns the file's variables, or none if there is no such file, or it is not text.
pub fn read_dotenv(path: &Path) -> Vec<Variable> {
    if !path.is_file() {
        return Vec::new();
    }
    let text = text_of(path).unwrap_or_else(|error| {
        output::note(format_args!("{}: warning: no variable is loaded: {error:#}", path.display()));
        String::new()
    });
    // The line is not quoted, because it may hold a secret.
    let warn = |line| {
        output::note(format_args!("{}:{line}: warning: this line is not NAME=VALUE, and is ignored", path.display()))
    };
    parse(&text.replace("\r\n", "\n"), warn)
}

/// The format has no standard, and the crates for it refuse lines that other languages' libraries accept, such as an
/// unquoted value with spaces. `skip` is called with the number of each line that makes no sense.
fn parse(text: &str, mut skip: impl FnMut(usize)) -> Vec<Variable> {
    let (mut variables, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let (line, mut next) = split_line(rest);
        match assignment(line) {
            Some((name, start)) => {
                let value = match quoted(rest[start..].trim_start_matches([' ', '\t'])) {
                    Some((quote, inside, after)) => {
                        next = after;
                        if quote == '"' { substitute(&unescape(inside), &variables) } else { inside.to_owned() }
                    }
                    None => substitute(unquoted(&line[start..]), &variables),
                };
                Variable::set_all(&mut variables, [Variable { name: name.to_owned(), value }]);
            }
            None if line.starts_with('#') => {}
            None => skip(text[..text.len() - rest.len()].matches('\n').count() + 1),
        }
        rest = next.trim_start();
    }
    variables
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// Returns the name that a line sets, and the offset of its value.
fn assignment(line: &str) -> Option<(&str, usize)> {
    let end = line.find(['=', ':'])?;
    let name = line[..end].trim_end();
    let name = name.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(name).trim_start();
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    (is_name && (line[end..].starts_with('=') || line[end..].starts_with(": "))).then_some((name, end + 1))
}

/// If the text starts with a quoted value that ends its line, returns the quote, what it encloses, and the later lines.
fn quoted(text: &str) -> Option<(char, &str, &str)> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let (text, mut is_escaped) = (&text[1..], false);
    let (end, _) = text.char_indices().find(|&(_, c)| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && quote == '"' && !is_escaped;
        closes
    })?;
    let (tail, after) = split_line(&text[end + 1..]);
    matches!(tail.trim_start().chars().next(), None | Some('#')).then_some((quote, &text[..end], after))
}

/// Returns a value without its comment. Quotes around it are removed even if it holds more, as pasted JSON does.
fn unquoted(text: &str) -> &str {
    let comment = [" #", "\t#"].into_iter().filter_map(|start| text.find(start)).min();
    let value = text[..comment.unwrap_or(text.len())].trim();
    QUOTES.into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

fn unescape(text: &str) -> String {
    let part = |part: &str| part.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t").replace("\\\"", "\"");
    text.split("\\\\").map(part).collect::<Vec<_>>().join("\\")
}

/// Replaces `${NAME}` where an earlier line has set that name. Any other `$` stays, since passwords often have one.
fn substitute(text: &str, earlier: &[Variable]) -> String {
    earlier.iter().fold(text.to_owned(), |text, Variable { name, value }| text.replace(&format!("${{{name}}}"), value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_people_write_it() {
        for (text, expected) in [
            ("A=1", "1"),
            ("\n# A=0\n  export A = two words  \n", "two words"),
            ("A=1\nA=2", "2"),
            ("A=", ""),
            ("A= # nothing", ""),
            ("A=#fff # white", "#fff"),
            ("A=postgres://u:p$ss@h/db?x=1#y", "postgres://u:p$ss@h/db?x=1#y"),
            ("A: yaml", "yaml"),
            ("A='a # b\\n' # c", "a # b\\n"),
            (r#"A="a\nb \"c\" \\n""#, "a\nb \"c\" \\n"),
            ("A=\"first\n# second=2\n\"\nB=1", "first\n# second=2\n"),
            ("A=`it's \"so\"`", "it's \"so\""),
            (r#"A="{"a":1}""#, r#"{"a":1}"#),
            (r#"A={"a": "é"}"#, r#"{"a": "é"}"#),
            ("A=\"open\nB=\"b\"", "\"open"),
            ("B=b\nA=${B}/${C}/$B", "b/${C}/$B"),
            ("B=b\nA='${B}'", "${B}"),
        ] {
            let variables = parse(text, |line| panic!("line {line} of {text:?} was skipped"));
            assert_eq!(variables.iter().find(|variable| variable.name == "A").unwrap().value, expected, "{text}");
        }
        let mut skipped = Vec::new();
        assert_eq!(parse("\nnonsense\nA=1\n=2\n", |line| skipped.push(line)).len(), 1);
        assert_eq!(skipped, [2, 4]);
    }
}

//! The flags that set a function's environment variables.

use std::collections::HashSet;

use anyhow::{Result, bail};
use clap::Args;
use scission_model::{
    DataKind, Error, Function, FunctionSpec, FunctionVariable, KeySelector, Name, Variable, VariableSource,
};

use crate::commands::common::{OrNothing, key_and_value};

/// Names the variables that came from a `.env`, so that one that leaves the file also leaves the function.
const DOTENV_ANNOTATION: &str = "scission.io/dotenv";

/// What a flag takes from a secret or config map.
#[derive(Debug, Clone, PartialEq)]
enum Selection {
    All(Name),
    Key { object: Name, key: String, variable: String },
}

fn selection(text: &str) -> Result<OrNothing<Selection>, Error> {
    let malformed = || Error::invalid("write NAME, NAME/KEY or NAME/KEY:VARIABLE");
    let Some((object, rest)) = text.split_once('/') else {
        return match text {
            "" => Ok(None),
            _ if text.contains([':', '=']) => Err(malformed()),
            _ => Ok(Some(Selection::All(text.parse()?))),
        };
    };
    let (key, variable) = rest.split_once(':').unwrap_or((rest, rest));
    if [object, key, variable].iter().any(|part| part.is_empty() || part.contains(['/', ':', '='])) {
        return Err(malformed());
    }
    Ok(Some(Selection::Key { object: object.parse()?, key: key.into(), variable: variable.into() }))
}

#[derive(Args, Default)]
#[command(next_help_heading = "Variables")]
pub struct VariableFlags {
    /// An environment variable to set
    #[arg(long, short, value_parser = key_and_value, value_name = "KEY=VALUE")]
    env_var: Vec<(String, String)>,
    /// An environment variable to remove
    #[arg(long, value_name = "KEY")]
    unset_env_var: Vec<String>,
    /// A secret whose keys become variables, or one key of it; this replaces the list, and '' empties it
    #[arg(long, value_delimiter = ',', value_parser = selection, value_name = "NAME[/KEY[:VARIABLE]]")]
    env_from_secret: Vec<OrNothing<Selection>>,
    /// A config map whose keys become variables, or one key of it; this replaces the list, and '' empties it
    #[arg(long, value_delimiter = ',', value_parser = selection, value_name = "NAME[/KEY[:VARIABLE]]")]
    env_from_configmap: Vec<OrNothing<Selection>>,
    /// The variables that `dev` has read from a `.env`. The flags that name a variable override them.
    #[arg(skip)]
    pub dotenv: Option<Vec<Variable>>,
}

impl VariableFlags {
    /// Refuses two flags that set one variable. Only `-e` may repeat a name, and then its last value counts.
    pub fn check(&self) -> Result<()> {
        let mut names: HashSet<_> = self.env_var.iter().map(|(name, _)| name).collect();
        for selected in self.env_from_secret.iter().chain(&self.env_from_configmap).flatten() {
            if let Selection::Key { variable, .. } = selected
                && !names.insert(variable)
            {
                bail!("two flags set the variable {variable:?}; keep one, or rename one, as in NAME/KEY:VARIABLE");
            }
        }
        Ok(())
    }

    pub fn apply(&self, Function { metadata, spec, .. }: &mut Function) {
        if let Some(loaded) = &self.dotenv {
            let names: Vec<_> = loaded.iter().map(|variable| variable.name.as_str()).collect();
            let earlier = metadata.annotations.remove(DOTENV_ANNOTATION).unwrap_or_default();
            let gone: Vec<_> = earlier.split(' ').filter(|name| !names.contains(name)).collect();
            spec.env.retain(|variable| variable.value_from.is_some() || !gone.contains(&variable.name.as_str()));
            loaded.iter().for_each(|variable| set(spec, variable.clone().into()));
            if !names.is_empty() {
                metadata.annotations.insert(DOTENV_ANNOTATION.into(), names.join(" "));
            }
        }
        self.env_var.iter().cloned().for_each(|(name, value)| set(spec, Variable { name, value }.into()));
        replace(spec, DataKind::Secret, &self.env_from_secret);
        replace(spec, DataKind::ConfigMap, &self.env_from_configmap);
        spec.env.retain(|variable| !self.unset_env_var.contains(&variable.name));
    }
}

/// A variable that is already there keeps its position, so that repeating a command makes no new revision.
fn set(spec: &mut FunctionSpec, change: FunctionVariable) {
    match spec.env.iter_mut().find(|variable| variable.name == change.name) {
        Some(variable) => *variable = change,
        None => spec.env.push(change),
    }
}

/// Replaces all that the function takes from objects of this kind, if the flag was given.
fn replace(spec: &mut FunctionSpec, kind: DataKind, given: &[OrNothing<Selection>]) {
    if given.is_empty() {
        return;
    }
    let (mut sources, mut variables) = (Vec::new(), Vec::new());
    for selected in given.iter().flatten().cloned() {
        match selected {
            Selection::All(object) => sources.push(VariableSource::of(kind, object)),
            Selection::Key { object: name, key, variable } => {
                variables.push(FunctionVariable::from_key(variable, kind, KeySelector { name, key, optional: false }));
            }
        }
    }
    spec.env.retain(|old| {
        old.selector().is_none_or(|(own, _)| own != kind) || variables.iter().any(|new| new.name == old.name)
    });
    variables.into_iter().for_each(|variable| set(spec, variable));

    // Order is precedence, so new sources take the place of the old. Otherwise config maps follow secrets, as in Fission.
    let is_replaced = |source: &VariableSource| source.selector().is_some_and(|(own, _)| own == kind);
    let default = if kind == DataKind::Secret { 0 } else { spec.env_from.len() };
    let place = spec.env_from.iter().position(is_replaced).unwrap_or(default);
    spec.env_from.retain(|source| !is_replaced(source));
    spec.env_from.splice(place..place, sources);
}

/// Returns lines that name the function's variables and their sources, without any value.
pub fn describe_variables(spec: &FunctionSpec) -> Vec<String> {
    let literals: Vec<_> = spec.literal_variables().map(|variable| variable.name).collect();
    let optional = |is_optional| if is_optional { ", if it exists" } else { "" };
    let keys = spec.env.iter().filter_map(|variable| {
        let (kind, KeySelector { name, key, optional: is_optional }) = variable.selector()?;
        Some(format!("{} from {kind} {name}/{key}{}", variable.name, optional(*is_optional)))
    });
    let objects = spec.env_from.iter().filter_map(|source| {
        let (kind, object) = source.selector()?;
        Some(format!("{}* from {kind} {}{}", source.prefix, object.name, optional(object.optional)))
    });
    Some(literals.join(", ")).filter(|line| !line.is_empty()).into_iter().chain(keys).chain(objects).collect()
}

#[cfg(test)]
mod tests {
    use clap::{Command, FromArgMatches};
    use scission_model::Key;

    use super::*;

    fn flags(line: &str) -> VariableFlags {
        let command = VariableFlags::augment_args(Command::new("test").no_binary_name(true));
        VariableFlags::from_arg_matches(&command.try_get_matches_from(line.split(' ')).unwrap()).unwrap()
    }

    #[test]
    fn a_selection_has_one_of_three_forms() {
        let db: Name = "db".parse().unwrap();
        let url = |variable: &str| Selection::Key { object: db.clone(), key: "url".into(), variable: variable.into() };
        assert_eq!(selection(""), Ok(None));
        assert_eq!(selection("db"), Ok(Some(Selection::All(db.clone()))));
        assert_eq!(selection("db/url"), Ok(Some(url("url"))));
        assert_eq!(selection("db/url:URL"), Ok(Some(url("URL"))));
        for text in ["db:URL", "URL=db", "URL=db/url", "/url", "db/", "db/:URL", "db/url:", "db/a/b", "db/a:b:c"] {
            assert!(selection(text).unwrap_err().message.starts_with("write NAME,"), "{text}");
        }
    }

    #[test]
    fn each_flag_replaces_only_its_own_list_and_repeating_it_changes_nothing() {
        let mut function = Function::new("default/f".parse::<Key>().unwrap(), FunctionSpec::default());
        let mut after = |line: &str| {
            flags(line).apply(&mut function);
            let once = function.spec.clone();
            flags(line).apply(&mut function);
            assert_eq!(function.spec, once);
            describe_variables(&once).join("; ")
        };
        assert_eq!(
            after("--env-from-configmap app,app/B --env-from-secret db --env-from-secret db/url:C -e A=1"),
            "A; C from secret db/url; B from config map app/B; * from secret db; * from config map app"
        );
        assert_eq!(
            after("--env-from-secret other,other/A -e B=2"),
            "B; A from secret other/A; * from secret other; * from config map app"
        );
        assert_eq!(after("--env-from-configmap= --unset-env-var A"), "B; * from secret other");
        assert_eq!(after("--env-from-secret="), "B");
    }

    #[test]
    fn two_flags_cannot_set_one_variable() {
        assert!(flags("-e A=1 -e A=2 --env-from-secret db/B").check().is_ok());
        assert!(flags("-e A=1 --env-from-secret db/url:A").check().is_err());
        assert!(flags("--env-from-secret db/A --env-from-configmap app/A").check().is_err());
    }
}

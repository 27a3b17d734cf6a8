//! Works out which variables a function gets from its secrets and config maps. WASI functions and containers both use
//! this, so they get the same ones. No error or warning quotes a value.

use std::collections::BTreeMap;

use crate::{
    error::{Error, Result},
    resource::{
        configuration::{Configuration, DataKind},
        function::FunctionSpec,
        function_variable::{FunctionVariable, KeySelector, VariableSource, objection_to},
    },
    value::{
        diagnostic::{Diagnostic, Severity},
        name::Name,
        ports::PORT_VARIABLE,
        quantity::MIB,
    },
};

/// Each variable is an entry in a container's Deployment, which must fit in one Kubernetes object.
const MAX_VARIABLES: usize = 1000;
/// Many variables may name one key, so the limit on a secret's size does not bound their values.
const MAX_TOTAL_BYTES: usize = MIB as usize;
/// WASI's preview 1 adapter crashes unless each value fits in its buffer of about 56 KiB, beside 16 bytes a variable.
const MAX_VALUE_BYTES: usize = 32 * 1024;

/// These override the variables of the function's environment. None has the name of one of the function's literals.
#[derive(Default)]
pub struct SourcedVariables {
    /// Each variable's value, by its name.
    pub values: BTreeMap<String, String>,
    /// The same variables, each as a reference to one key.
    pub references: Vec<FunctionVariable>,
    pub warnings: Vec<Diagnostic>,
}

/// The keys and values of each secret and config map.
type Contents<'a> = BTreeMap<(DataKind, &'a Name), BTreeMap<&'a str, Vec<u8>>>;

impl SourcedVariables {
    /// `configuration` must be the contents of `spec.declared()`. The function's `env` takes precedence over its
    /// `envFrom`, in which later sources take precedence over earlier ones.
    pub fn of(spec: &FunctionSpec, configuration: &Configuration) -> Result<Self> {
        let (declared, mut contents) = (spec.declared(), Contents::new());
        for (name, secret) in declared.all_secrets().zip(&configuration.secrets) {
            contents.insert((DataKind::Secret, name), secret.files()?.into_iter().collect());
        }
        for (name, config_map) in declared.all_configmaps().zip(&configuration.configmaps) {
            contents.insert((DataKind::ConfigMap, name), config_map.files()?.into_iter().collect());
        }

        check_count(spec, &contents)?;

        let (mut sourced, mut chosen) = (Self::default(), BTreeMap::new());
        for source @ VariableSource { prefix, .. } in &spec.env_from {
            let Some((kind, object)) = source.selector() else { continue };
            for (key, bytes) in contents.get(&(kind, &object.name)).into_iter().flatten() {
                let name = format!("{prefix}{key}");
                let selector = KeySelector { name: object.name.clone(), key: (*key).into(), optional: object.optional };
                let is_port = name == PORT_VARIABLE && spec.podspec.is_some();
                match objection_to(&name).or(is_port.then_some("--port sets it")) {
                    None => drop(chosen.insert(name, (kind, selector, bytes))),
                    Some(why) => sourced.warn(format!("{} does not set {name}: {why}", describe(kind, &selector))),
                }
            }
        }
        for variable @ FunctionVariable { name, .. } in &spec.env {
            let Some((kind, selector)) = variable.selector() else {
                chosen.remove(name);
                continue;
            };
            match contents.get(&(kind, &selector.name)).and_then(|keys| keys.get(&*selector.key)) {
                Some(bytes) => drop(chosen.insert(name.clone(), (kind, selector.clone(), bytes))),
                None if selector.optional => {}
                None => {
                    return Err(Error::not_found(format_args!(
                        "{kind} \"{}\" has no key {:?}, for the variable {name}; add the key, and the function loads by itself",
                        selector.name, selector.key
                    )));
                }
            }
        }
        if chosen.values().map(|(_, _, bytes)| bytes.len()).sum::<usize>() > MAX_TOTAL_BYTES {
            return Err(Error::invalid(
                "the variables from secrets and config maps hold more than 1 MiB in all; read large values as files",
            ));
        }
        for (name, (kind, selector, bytes)) in chosen {
            sourced.add(name, kind, selector, bytes)?;
        }
        Ok(sourced)
    }

    fn add(&mut self, name: String, kind: DataKind, selector: KeySelector, bytes: &[u8]) -> Result<()> {
        let key = describe(kind, &selector);
        if bytes.len() > MAX_VALUE_BYTES {
            return Err(Error::invalid(format_args!(
                "{key} cannot be the variable {name}, because its value is over 32 KiB; read it as a file"
            )));
        }
        let refusal = |why: &str| {
            Error::invalid(format_args!(
                "{key} cannot be the variable {name}, because its value {why}; store it as UTF-8 text, or read it as a file"
            ))
        };
        let value = str::from_utf8(bytes).map_err(|_| refusal("is not UTF-8"))?;
        if value.contains('\0') {
            return Err(refusal("has a NUL character"));
        }
        // Kubernetes gives a container the exact bytes, so what an editor has added cannot be trimmed.
        if value.starts_with('\u{feff}') {
            self.warn(format!("{key} begins with a byte order mark, and so does {name}; store it without one"));
        }
        if value.ends_with('\n') && value.lines().count() == 1 {
            self.warn(format!("{key} ends with a line break, and so does {name}; store it without one"));
        }
        self.values.insert(name.clone(), value.into());
        self.references.push(FunctionVariable::from_key(name, kind, selector));
        Ok(())
    }

    fn warn(&mut self, message: String) {
        Diagnostic { severity: Severity::Warning, message, ..Diagnostic::default() }.add_to(&mut self.warnings);
    }
}

fn check_count(spec: &FunctionSpec, contents: &Contents) -> Result<()> {
    let sources = spec.env_from.iter().filter_map(VariableSource::selector);
    let keys: usize = sources.filter_map(|(kind, object)| contents.get(&(kind, &object.name))).map(BTreeMap::len).sum();
    let count = keys + spec.env.iter().filter_map(FunctionVariable::selector).count();
    if count > MAX_VARIABLES {
        return Err(Error::invalid(format_args!(
            "{count} variables would come from secrets and config maps, and the limit is {MAX_VARIABLES}; take fewer \
             keys, by name"
        )));
    }
    Ok(())
}

fn describe(kind: DataKind, KeySelector { name, key, .. }: &KeySelector) -> String {
    format!("key {key:?} of {kind} \"{name}\"")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::resource::configuration::DataSpec;

    /// Each entry is a secret's or config map's name, a key and its value.
    type Stored<'a> = &'a [(&'a str, &'a str, &'a [u8])];

    fn content<const IS_SECRET: bool>(name: &Name, stored: Stored) -> DataSpec<IS_SECRET> {
        let mut content = DataSpec::default();
        stored.iter().filter(|entry| entry.0 == &**name).for_each(|(_, key, value)| content.set((*key).into(), value));
        content
    }

    fn resolve(spec: Value, stored: Stored) -> Result<SourcedVariables> {
        let spec: FunctionSpec = serde_json::from_value(spec).unwrap();
        let declared = spec.declared();
        let secrets = declared.all_secrets().map(|name| content(name, stored)).collect();
        let configmaps = declared.all_configmaps().map(|name| content(name, stored)).collect();
        SourcedVariables::of(&spec, &Configuration { secrets, configmaps })
    }

    fn from_db(name: &str, key: &str, optional: bool) -> Value {
        json!({ "name": name, "valueFrom": { "secretKeyRef": { "name": "db", "key": key, "optional": optional } } })
    }

    fn whole_db() -> Value {
        json!({ "envFrom": [{ "secretRef": { "name": "db" } }] })
    }

    #[test]
    fn env_comes_first_then_later_sources_then_earlier_ones() {
        let spec = json!({
            "secrets": [{ "name": "files" }],
            "env": [{ "name": "A", "value": "literal" }, from_db("B", "url", false), from_db("D", "absent", true)],
            "envFrom": [
                { "secretRef": { "name": "early", "optional": true } },
                { "configMapRef": { "name": "late" } },
                { "secretRef": { "name": "db" }, "prefix": "DB_" },
                { "secretRef": { "name": "absent", "optional": true } },
            ],
        });
        let mut stored = vec![("db", "url", &b"named"[..]), ("files", "E", b"file")];
        stored.extend(["A", "B", "C", "D"].map(|key| ("early", key, &b"early"[..])));
        stored.extend(["A", "B", "C"].map(|key| ("late", key, &b"late"[..])));
        let sourced = resolve(spec, &stored).unwrap();
        assert_eq!(json!(sourced.values), json!({ "B": "named", "C": "late", "D": "early", "DB_url": "named" }));
        assert_eq!(
            json!(sourced.references[1..3]),
            json!([
                { "name": "C", "valueFrom": { "configMapKeyRef": { "name": "late", "key": "C" } } },
                { "name": "D", "valueFrom": { "secretKeyRef": { "name": "early", "key": "D", "optional": true } } },
            ])
        );
        assert_eq!(sourced.warnings, []);
    }

    #[test]
    fn a_missing_key_or_a_value_that_is_not_text_is_named_but_never_quoted() {
        for (key, value, cause) in [
            ("other", &b"hunter2"[..], "secret \"db\" has no key \"url\""),
            ("url", b"hunter2\0", "has a NUL character"),
            ("url", b"hunter2\xff", "is not UTF-8"),
        ] {
            let spec = json!({ "env": [from_db("URL", "url", false)] });
            let Error { message, .. } = resolve(spec, &[("db", key, value)]).err().unwrap();
            assert!(message.contains(cause) && message.contains("URL") && !message.contains("hunter"), "{message}");
        }
        let (mut spec, binary) = (whole_db(), [("db", "store", &b"\xff"[..])]);
        assert!(resolve(spec.clone(), &binary).is_err());
        // A value that no variable takes may be anything.
        spec["env"] = json!([{ "name": "store" }]);
        assert!(resolve(spec, &binary).is_ok());
    }

    #[test]
    fn the_number_and_size_of_the_variables_are_limited() {
        let copies = |count: usize, bytes: usize| {
            let env: Vec<_> = (0..count).map(|index| from_db(&format!("V{index}"), "a", false)).collect();
            let spec = json!({ "env": env, "envFrom": whole_db()["envFrom"] });
            resolve(spec, &[("db", "a", &vec![b'x'; bytes])]).map(drop).map_err(|error| error.message)
        };
        assert_eq!(copies(MAX_VARIABLES - 1, 1), Ok(()));
        assert!(copies(MAX_VARIABLES, 1).unwrap_err().starts_with("1001 variables"));
        assert!(copies(0, MAX_VALUE_BYTES + 1).unwrap_err().contains("is over 32 KiB"));
        assert_eq!(copies(31, MAX_VALUE_BYTES), Ok(()));
        assert!(copies(32, MAX_VALUE_BYTES).unwrap_err().contains("more than 1 MiB"));
    }

    #[test]
    fn a_key_with_an_unusable_or_reserved_name_is_left_out_with_a_warning() {
        let stored = ["2FA", "FISSION_STATE_URL", "LD_PRELOAD", "PORT"].map(|key| ("db", key, &b"1"[..]));
        let (mut spec, counts) =
            (whole_db(), |sourced: SourcedVariables| (sourced.values.len(), sourced.warnings.len()));
        assert_eq!(counts(resolve(spec.clone(), &stored).unwrap()), (1, 3));
        spec["podspec"] = json!({ "containers": [] });
        assert_eq!(counts(resolve(spec.clone(), &stored).unwrap()), (0, 4));
        spec["envFrom"][0]["prefix"] = "DB_".into();
        assert_eq!(counts(resolve(spec, &stored).unwrap()), (4, 0));
    }

    #[test]
    fn a_value_is_exact_and_what_an_editor_may_have_added_gets_a_warning() {
        for (value, warnings) in [("a\n", 1), ("\u{feff}a\r\n", 2), ("a\nb\n", 0), (" a=$(b) ", 0), ("", 0)] {
            let sourced = resolve(whole_db(), &[("db", "A", value.as_bytes())]).unwrap();
            assert_eq!((&*sourced.values["A"], sourced.warnings.len()), (value, warnings));
        }
    }
}

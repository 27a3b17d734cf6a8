//! `--spec` and `--dry`: writing a spec for what a `create` command would make. No server is needed.

use anyhow::Result;
use clap::Args;
use scission_model::{API_VERSION, Catalog, Environment, Key, Metadata, Name, Object, ResolvedEnvironment, Spec};
use serde_json::{Value, json};

use super::{Directory, Reading, Report, Specs, directory::write_new, paths::relative};
use crate::{code::is_url, global::Global, output};

#[derive(Args)]
#[command(next_help_heading = "Specs")]
pub struct Saving {
    /// Write a spec file instead of creating anything
    #[arg(long)]
    spec: bool,
    /// Print the spec instead of creating anything
    #[arg(long)]
    dry: bool,
    #[command(flatten)]
    directory: Directory,
}

pub struct Draft {
    pub catalog: Catalog,
    pub documents: Vec<Value>,
    specs: Specs,
    /// If this is `None`, the specs name no namespace, and go to whichever one they are applied in.
    namespace: Option<Name>,
    /// Where to save the spec. If this is `None`, the spec is printed.
    directory: Option<Directory>,
}

impl Saving {
    /// Starts a draft, or returns `None` if neither `--spec` nor `--dry` was given.
    pub fn draft(&self, global: &Global) -> Result<Option<Draft>> {
        if !self.spec && !self.dry {
            return Ok(None);
        }
        let namespace = global.named_namespace()?;
        let read = self.directory.read(
            &namespace.clone().unwrap_or_else(Name::default_namespace),
            &Reading::default(),
            &mut Report::default(),
        );
        let specs = match read {
            Err(_) if self.dry => Specs { root: std::env::current_dir()?, ..Specs::default() },
            read => read?,
        };
        let directory = (!self.dry).then(|| self.directory.clone());
        Ok(Some(Draft {
            catalog: scission_server::builtin_catalog()?,
            documents: Vec::new(),
            specs,
            namespace,
            directory,
        }))
    }
}

impl Draft {
    pub fn key(&self, name: &Name) -> Key {
        Key::new(&self.namespace.clone().unwrap_or_else(Name::default_namespace), name)
    }

    /// Returns the environments in the specs, and the built-in ones whose names those have not taken.
    pub fn environments(&self) -> Vec<Environment> {
        let namespace = self.key(&Name::least()).namespace;
        let own = self.specs.environments.iter().map(|entry| entry.object.clone());
        self.catalog.with_builtins(own.filter(|own| *own.namespace() == namespace).collect(), &namespace)
    }

    pub fn environment(&self, name: &Name) -> Option<ResolvedEnvironment> {
        self.catalog.resolve(self.environments().iter().find(|environment| environment.name() == name)?).ok()
    }

    pub fn environment_of_package(&self, name: &Name) -> Option<Name> {
        let package = self.specs.packages.iter().find(|entry| entry.object.key() == self.key(name))?;
        Some(package.object.spec.environment.name.clone())
    }

    pub fn has_route(&self, name: &Name) -> bool {
        self.specs.routes.iter().any(|entry| entry.object.key() == self.key(name))
    }

    /// Rewrites a path or glob relative to the specs' root, as spec files must name it. A URL is unchanged.
    pub fn relative_to_root(&self, path: &str) -> Result<String> {
        if is_url(path) {
            return Ok(path.into());
        }
        let inside = relative(&std::env::current_dir()?.join(path), &self.specs.root);
        Ok(Some(inside.to_string_lossy().into_owned()).filter(|text| !text.is_empty()).unwrap_or(".".into()))
    }

    pub fn document<S: Spec>(&self, name: &Name, spec: &S) -> Result<Value> {
        let mut metadata = json!({ "name": name });
        self.namespace.iter().for_each(|namespace| metadata["namespace"] = json!(namespace));
        Ok(
            json!({ "apiVersion": API_VERSION, "kind": S::KIND, "metadata": metadata, "spec": serde_json::to_value(spec)? }),
        )
    }

    pub fn add<S: Spec>(&mut self, object: &Object<S>) -> Result<()> {
        object.validate()?;
        let (mut document, Metadata { labels, annotations, .. }) =
            (self.document(object.name(), &object.spec)?, &object.metadata);
        for (field, marks) in
            [("labels", labels), ("annotations", annotations)].into_iter().filter(|(_, marks)| !marks.is_empty())
        {
            document["metadata"][field] = json!(marks);
        }
        self.documents.push(document);
        Ok(())
    }

    /// Prints the draft, or saves it in a file that is named after the object and its kind.
    pub fn finish<S: Spec>(self, name: &Name) -> Result<()> {
        let texts = self.documents.iter().map(serde_saphyr::to_string).collect::<Result<Vec<_>, _>>()?;
        let Some(directory) = self.directory else { return output::bytes(texts.join("---\n").as_bytes()) };
        let path = directory.specdir.join(format!("{}-{name}.yaml", S::NOUN.replace(' ', "-")));
        write_new(&path, &texts.join("---\n"))?;
        output::line(format_args!("{} '{name}' saved in {}", S::NOUN, path.display()))
    }
}

//! Works out whether a package needs a build, and with which inputs, given its environment as it is now.

use scission_model::{BuildCommand, Digest, Package, Program, Result, wire::BuildRequest};
use scission_store::Store;

pub(crate) enum Plan {
    Prebuilt,
    /// The hash covers every input that can change the result.
    Build {
        hash: Digest,
        request: Box<BuildRequest>,
        /// Why the builder is not given the command that was asked for.
        warning: Option<String>,
    },
}

impl Plan {
    pub fn of(store: &Store, package: &Package) -> Result<Self> {
        package.validate()?;
        let (Some(source), None) = (&package.spec.source, &package.spec.deployment) else {
            return Ok(Self::Prebuilt);
        };
        let environment = store.environment(&package.environment_key())?;
        let mut builder = environment.require_builder()?.clone();
        let own_command = BuildCommand::Line(package.spec.buildcmd.clone()).arguments();
        if !own_command.is_empty() {
            builder.command = own_command;
        }
        let mut source = source.clone();
        source.filename.get_or_insert_with(|| environment.default_filename());
        let mut hash = Digest::of_value(&(source.identity()?, builder.program.digest()?, &builder.command))?;
        if !builder.variables.is_empty() {
            hash = Digest::of_value(&(hash, &builder.variables))?;
        }
        // A command for a builder that stands in for an image is meant for that image's shell. It stays in the hash,
        // so that a package never reuses a result that has another's warning.
        let stands_in = matches!(&builder.program, Program::Builtin { name, .. }
            if store.catalog.named(name).is_some_and(|builtin| !builtin.manifest.image_aliases.is_empty()));
        let warning = BuildCommand::Arguments(builder.command.clone()).shell_warning().filter(|_| stands_in);
        if warning.is_some() {
            builder.command = BuildCommand::default().arguments();
        }
        let request = BuildRequest {
            namespace: package.namespace().clone(),
            environment: environment.name,
            builder,
            source,
            registries: Vec::new(),
        };
        Ok(Self::Build { hash, request: request.into(), warning })
    }
}

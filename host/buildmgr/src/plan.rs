//! Works out whether a package needs a build, and with which inputs, given its environment as it is now.

use scission_model::{BuildCommand, Digest, Package, Result, wire::BuildRequest};
use scission_store::Store;

pub(crate) enum Plan {
    Prebuilt,
    /// The hash covers every input that can change the result.
    Build {
        hash: Digest,
        request: Box<BuildRequest>,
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
        let request = BuildRequest {
            namespace: package.namespace().clone(),
            environment: environment.name,
            builder,
            source,
            registries: Vec::new(),
        };
        Ok(Self::Build { hash, request: request.into() })
    }
}

//! The flags that define a function, and how `create`, `update` and `dev` write it to the server. A function is written
//! before its package, so that garbage collection never sees a new package that no function uses.

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use scission_model::{
    AWAITED_PACKAGE_ANNOTATION, BuildStatus, Catalog, Digest, Function, FunctionSpec, GENERATED_ANNOTATION, Key, Name,
    OCI_SCHEME, Package, PackageSpec, Reference, RouteSpec,
};

use super::{image::ImageFlags, settings::Settings, unfinished};
use crate::{
    api::Api,
    code::{Code, CodeFlags},
    commands::{
        common::unique_name,
        package::{changed_spec, require_force_for_others},
    },
    output::Usage,
    wait,
};

pub(super) const NO_CODE: Usage = Usage(
    "give the function's code with --code, --source-files, --source-package, --deployment-package or --pkg, or an --image",
);

#[derive(Args, Default)]
pub struct Definition {
    /// The function's name [default: the file's name without its extension, or the files' directory]
    #[arg(long)]
    pub name: Option<Name>,
    /// An existing package to run
    #[arg(long, visible_alias = "pkgname", value_name = "NAME")]
    pub pkg: Option<Name>,
    /// Return without waiting for the build
    #[arg(long)]
    pub no_wait: bool,
    #[command(flatten)]
    pub code: CodeFlags,
    #[command(flatten)]
    pub image: ImageFlags,
    #[command(flatten)]
    pub settings: Settings,
}

impl Definition {
    pub fn name(&self, code: Option<&Code>) -> Result<Name> {
        match (&self.name, code) {
            (Some(name), _) => Ok(name.clone()),
            (None, Some(code)) => code.name(),
            (None, None) => self.image.name().unwrap_or_else(|| {
                Err(Usage("name the function with --name, or give its code with --code or --source-files").into())
            }),
        }
    }

    /// Gathers the code. An `oci://` image is not a container but a WebAssembly artifact, so it counts as code that is
    /// ready to run.
    pub(super) async fn gather(&mut self, catalog: &Catalog) -> Result<Option<Code>> {
        self.settings.check()?;
        if let Some(artifact) = self.image.image.take_if(|image| image.starts_with(OCI_SCHEME)) {
            ensure!(
                !self.image.is_given(),
                Usage("--port, --command, --args and --imagepullsecret are for containers, not oci://")
            );
            self.code.deployment_package.push(artifact);
        }
        self.code.gather(catalog).await
    }

    /// Refuses an --env that the package given with --pkg would override.
    fn check_environment_of(&self, package: &Package) -> Result<()> {
        let of_package = |environment| FunctionSpec::new(environment, package.name()).check_package(package);
        Ok(self.code.env.iter().try_for_each(of_package)?)
    }

    pub(super) fn of_image(&self, key: Key) -> Result<Function> {
        ensure!(self.image.image.is_some(), Usage("--port, --command, --args and --imagepullsecret need an --image"));
        let mut function = Function::new(key, FunctionSpec::default());
        self.image.apply(&mut function.spec);
        self.settings.apply(&mut function);
        Ok(function)
    }

    pub(super) fn of_package(&self, key: Key, environment: &Name, package: &Name) -> Function {
        let mut function = Function::new(key, FunctionSpec::new(environment, package));
        self.settings.apply(&mut function);
        function
    }

    /// Creates the function and its package, or continues an interrupted create that had the same code, settings and
    /// `route`. The caller makes that route, and then calls [`unfinished::finish`].
    pub async fn create(
        &self,
        api: &Api,
        name: &Name,
        code: Option<Code>,
        route: Option<&RouteSpec>,
    ) -> Result<(Function, Option<Package>)> {
        let taken = || {
            anyhow!(
                "function \"{name}\" already exists in namespace {}; change it with `scission function update`, or choose another --name",
                api.namespace
            )
        };
        let existing = api.find::<FunctionSpec>(name).await?;
        if existing.as_ref().is_some_and(|function| unfinished::request(function, "create").is_none()) {
            return Err(taken());
        }
        let (has_code, is_resumed) = (code.is_some(), existing.is_some());
        let begun_package = existing.as_ref().and_then(|function| function.spec.package_name());
        let (mut wanted, package) = self.plan(api, name, code, begun_package).await?;
        let new_code = package.as_ref().filter(|_| has_code).map(|package| &package.spec);
        let marks = (&wanted.metadata.labels, &wanted.metadata.annotations);
        let request = Digest::of_value(&(&wanted.spec, marks, new_code, route))?.to_string();
        let function = match existing {
            Some(same)
                if same.spec == wanted.spec && unfinished::request(&same, "create") == Some(request.as_str()) =>
            {
                same
            }
            Some(_) => return Err(taken()),
            None => {
                unfinished::mark(&mut wanted, "create", &request);
                api.create(&wanted).await?
            }
        };
        match package {
            Some(package) if has_code => match api.ensure(&package).await {
                Ok(package) => Ok((function, Some(package))),
                Err(error) if is_resumed => Err(error.into()),
                Err(error) => api.delete::<FunctionSpec>(name, false).await.and(Err(error)).map_err(Into::into),
            },
            package => Ok((function, package)),
        }
    }

    /// Uploads the code, and returns the function to create with its package, which is new if there is code.
    /// `begun_package` is the name that an interrupted create chose for the package.
    async fn plan(
        &self,
        api: &Api,
        name: &Name,
        code: Option<Code>,
        begun_package: Option<&Name>,
    ) -> Result<(Function, Option<Package>)> {
        if self.image.is_given() {
            return Ok((self.of_image(api.key(name))?, None));
        }
        let with_function = |package: Package| {
            (self.of_package(api.key(name), &package.spec.environment.name, package.name()), Some(package))
        };
        let Some(code) = code else {
            let package: Package = api.get(self.pkg.as_ref().ok_or(NO_CODE)?).await?;
            self.check_environment_of(&package)?;
            return Ok(with_function(package));
        };
        if let Some(taken) = &self.pkg
            && begun_package != Some(taken)
            && api.find::<PackageSpec>(taken).await?.is_some()
        {
            bail!(
                "package \"{taken}\" already has code; leave the files out to use it, or change it with `scission package update`"
            );
        }
        let environment = code.environment(api, self.code.env.as_ref()).await?;
        let spec = PackageSpec {
            buildcmd: self.code.buildcmd.clone().unwrap_or_default(),
            ..code.upload(api, &environment).await?
        };
        let package_name = self.pkg.as_ref().or(begun_package).cloned().unwrap_or_else(|| unique_name(name));
        Ok(with_function(self.new_package(api, name, package_name, spec)))
    }

    fn new_package(&self, api: &Api, function: &Name, name: Name, spec: PackageSpec) -> Package {
        let mut package = Package::new(api.key(&name), spec);
        if self.pkg.is_none() {
            package.metadata.annotations.insert(GENERATED_ANNOTATION.into(), function.to_string());
        }
        package
    }

    /// Updates the function and its package. Also returns the other functions that share the package, and so got the
    /// new code.
    pub async fn update(
        &self,
        api: &Api,
        name: &Name,
        code: Option<Code>,
        force: bool,
    ) -> Result<(Function, Option<Package>, Vec<Function>)> {
        let function = api.get::<FunctionSpec>(name).await?;
        let (Some(environment), Some(own_package)) = (function.spec.environment_name(), function.spec.package_name())
        else {
            ensure!(
                code.is_none() && self.pkg.is_none() && self.code.env.is_none(),
                "function \"{name}\" is an image, and takes no code; delete it first, or choose another --name"
            );
            return Ok((self.update_image(api, name).await?, None, Vec::new()));
        };
        ensure!(
            !self.image.is_given(),
            "function \"{name}\" has code, and takes no image; delete it first, or choose another --name"
        );
        let package_name = self.pkg.as_ref().unwrap_or(own_package);
        let old = api.find::<PackageSpec>(package_name).await?;
        if let (Some(_), Some(package), None) = (&self.pkg, &old, &code) {
            self.check_environment_of(package)?;
        }
        let has_code = code.is_some();
        let spec = changed_spec(api, old.as_ref().map(|old| &old.spec), environment, &self.code, code).await?;
        let spec = spec.with_context(|| {
            format!("there is no package \"{package_name}\"; give the function code, or another --pkg")
        })?;
        let replaced = old.as_ref().filter(|old| old.spec != spec);
        let others = match replaced {
            Some(package) => require_force_for_others(api, package, Some(name), force).await?,
            None => Vec::new(),
        };

        let change = |function: &mut Function| {
            let before = function.spec.clone();
            // An interrupted update may have written the new settings already, and they must go on waiting.
            let was_waiting = replaced.is_some_and(|package| function.awaits_change_of(package));
            unfinished::unmark(function);
            self.settings.apply(function);
            function.spec.environment = Some(spec.environment.clone());
            function.spec.package.iter_mut().for_each(|package| package.packageref = Reference::to(package_name));
            if replaced.is_none() {
                retry_if_rejected(function);
            }
            function.metadata.annotations.remove(AWAITED_PACKAGE_ANNOTATION);
            if let Some(package) = replaced.filter(|_| was_waiting || function.spec != before) {
                function.metadata.annotations.insert(AWAITED_PACKAGE_ANNOTATION.into(), package.spec_identity());
            }
        };
        let function = api.modify(name, change).await?;
        let set_spec = |package: &mut Package| package.spec = spec.clone();
        let package = match &old {
            // Build the same code again, since the failure may have come from outside the source, such as a registry.
            Some(same) if has_code && replaced.is_none() && same.build_status() == BuildStatus::Failed => {
                api.rebuild(package_name).await?
            }
            Some(_) => api.modify(package_name, set_spec).await?,
            None => api.create(&self.new_package(api, name, package_name.clone(), spec.clone())).await?,
        };
        Ok((function, Some(package), others))
    }

    async fn update_image(&self, api: &Api, name: &Name) -> Result<Function> {
        let change = |function: &mut Function| {
            unfinished::unmark(function);
            self.image.apply(&mut function.spec);
            self.settings.apply(function);
            retry_if_rejected(function);
            // The same tag may name another image by now.
            function.spec.restarted_at =
                self.image.image.as_ref().map(|_| Timestamp::now()).or(function.spec.restarted_at);
        };
        api.modify(name, change).await
    }

    /// Waits for the build and for the function to load, unless `--no-wait` was given. Returns the package's latest
    /// state.
    pub async fn wait(&self, api: &Api, function: &Function, package: Option<Package>) -> Result<Option<Package>> {
        if self.no_wait {
            return Ok(package);
        }
        let package = match package {
            Some(package) => Some(wait::built(api, &package).await?),
            None => None,
        };
        wait::function(api, function, package.as_ref()).await.map(|()| package)
    }
}

/// Makes a function that failed to load try again. The cause may have been outside the function, such as an image that
/// had not been pushed yet.
fn retry_if_rejected(function: &mut Function) {
    if function.status.rejected.is_some() {
        function.spec.restarted_at = Some(Timestamp::now());
    }
}

//! `scission function create` and `update`. A function is written before its package, so that
//! garbage collection never sees a new package without a user.

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use scission_model::{
    AWAITED_PACKAGE_ANNOTATION, BuildStatus, Function, FunctionSpec, GENERATED_ANNOTATION, Key, Name, OCI_SCHEME,
    Package, PackageSpec, Reference,
};

use super::{
    common::{announce, unique_name},
    function_image::ImageFlags,
    function_settings::Settings,
    package::{changed_spec, require_force_for_others},
    route::{self, PathFlags},
};
use crate::{
    api::Api,
    code::{Code, CodeFlags},
    output::{self, Usage},
    specs::{Draft, Saving},
    wait,
};

const NO_CODE: Usage = Usage(
    "give the function's code with --code, --source-files, --source-package, --deployment-package or --pkg, or an --image",
);

#[derive(Args, Default)]
pub struct Definition {
    /// [default: the file's stem, or the files' directory]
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

    /// A WebAssembly artifact is no container, but code that is ready to run.
    async fn gather(&mut self) -> Result<Option<Code>> {
        if let Some(artifact) = self.image.image.take_if(|image| image.starts_with(OCI_SCHEME)) {
            ensure!(
                !self.image.is_given(),
                Usage("--port, --command, --args and --imagepullsecret are for containers, not oci://")
            );
            self.code.deployment_package.push(artifact);
        }
        self.code.gather().await
    }

    /// Refuses an --env that the package given with --pkg would override.
    fn check_environment_of(&self, package: &Package) -> Result<()> {
        let of_package = |environment| FunctionSpec::new(environment, package.name()).check_package(package);
        Ok(self.code.env.iter().try_for_each(of_package)?)
    }

    fn of_image(&self, key: Key) -> Result<Function> {
        ensure!(self.image.image.is_some(), Usage("--port, --command, --args and --imagepullsecret need an --image"));
        let mut function = Function::new(key, FunctionSpec::default());
        self.image.apply(&mut function.spec);
        self.settings.apply(&mut function);
        Ok(function)
    }

    fn of_package(&self, key: Key, environment: &Name, package: &Name) -> Function {
        let mut function = Function::new(key, FunctionSpec::new(environment, package));
        self.settings.apply(&mut function);
        function
    }

    pub async fn create(&self, api: &Api, name: &Name, code: Option<Code>) -> Result<(Function, Option<Package>)> {
        if api.find::<FunctionSpec>(name).await?.is_some() {
            bail!(
                "function \"{name}\" already exists in namespace {}; change it with `scission function update`, or choose another --name",
                api.namespace
            );
        }
        if self.image.is_given() {
            return Ok((api.create(&self.of_image(api.key(name))?).await?, None));
        }
        let function_for =
            |package: &Package| self.of_package(api.key(name), &package.spec.environment.name, package.name());
        let Some(code) = code else {
            let package = api.get(self.pkg.as_ref().ok_or(NO_CODE)?).await?;
            self.check_environment_of(&package)?;
            return Ok((api.create(&function_for(&package)).await?, Some(package)));
        };
        if let Some(taken) = &self.pkg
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
        let package = self.new_package(api, name, self.pkg.clone().unwrap_or_else(|| unique_name(name)), spec);
        let function = api.create(&function_for(&package)).await?;
        match api.create(&package).await {
            Ok(package) => Ok((function, Some(package))),
            Err(error) => api.delete::<FunctionSpec>(name, false).await.and(Err(error)).map_err(Into::into),
        }
    }

    fn new_package(&self, api: &Api, function: &Name, name: Name, spec: PackageSpec) -> Package {
        let mut package = Package::new(api.key(&name), spec);
        if self.pkg.is_none() {
            package.metadata.annotations.insert(GENERATED_ANNOTATION.into(), function.to_string());
        }
        package
    }

    /// Also returns the other functions that got the new code.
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
            self.settings.apply(function);
            function.spec.environment = Some(spec.environment.clone());
            function.spec.package.iter_mut().for_each(|package| package.packageref = Reference::to(package_name));
            if replaced.is_none() {
                retry_if_rejected(function);
            }
            function.metadata.annotations.remove(AWAITED_PACKAGE_ANNOTATION);
            if let Some(package) = replaced.filter(|_| function.spec != before) {
                function.metadata.annotations.insert(AWAITED_PACKAGE_ANNOTATION.into(), package.spec_identity());
            }
        };
        let function = api.modify(name, change).await?;
        let set_spec = |package: &mut Package| package.spec = spec.clone();
        let package = match &old {
            // The cause may have been outside the source, in a registry say.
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
            self.image.apply(&mut function.spec);
            self.settings.apply(function);
            retry_if_rejected(function);
            // The same tag may name another image by now.
            function.spec.restarted_at =
                self.image.image.as_ref().map(|_| Timestamp::now()).or(function.spec.restarted_at);
        };
        api.modify(name, change).await
    }

    /// Returns the package as its build left it.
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

/// The cause may have been outside the function: an image that had not been pushed, say.
fn retry_if_rejected(function: &mut Function) {
    if function.status.rejected.is_some() {
        function.spec.restarted_at = Some(Timestamp::now());
    }
}

#[derive(Args)]
pub struct Create {
    #[command(flatten)]
    definition: Definition,
    #[command(flatten, next_help_heading = "A route to create with it")]
    route: PathFlags,
    #[command(flatten)]
    pub saving: Saving,
}

impl Create {
    pub async fn save(&mut self, mut draft: Draft) -> Result<()> {
        let code = self.definition.gather().await?;
        let definition = &self.definition;
        let name = definition.name(code.as_ref())?;
        let function = match (&code, &definition.pkg) {
            _ if definition.image.is_given() => definition.of_image(draft.key(&name))?,
            (Some(code), package) => {
                let package = package.as_ref().unwrap_or(&name);
                let environment = definition.code.draft_package(&mut draft, package, code)?;
                definition.of_package(draft.key(&name), &environment, package)
            }
            (None, Some(package)) => {
                let environment = definition.code.env.clone().or_else(|| draft.environment_of_package(package));
                let environment = environment.with_context(|| {
                    format!("package \"{package}\" is not in the specs; create it with --spec first")
                })?;
                definition.of_package(draft.key(&name), &environment, package)
            }
            (None, None) => return Err(NO_CODE.into()),
        };
        draft.add(&function)?;
        if let Some(spec) = self.route.spec_for(&name)? {
            route::add_to_draft(&mut draft, None, spec)?;
        }
        draft.finish::<FunctionSpec>(&name)
    }

    pub async fn run(mut self, api: &Api) -> Result<()> {
        let code = self.definition.gather().await?;
        let definition = &self.definition;
        let name = definition.name(code.as_ref())?;
        let route = self.route.spec_for(&name)?;
        let (function, package) = definition.create(api, &name, code).await?;
        let ready =
            definition.wait(api, &function, package).await.and_then(|_| announce::<FunctionSpec>(&name, "created"));
        // Even for a function that failed, so that mending it is all that is left to do.
        let routed = match route {
            Some(spec) => route::create(api, None, spec, definition.no_wait).await,
            None => Ok(()),
        };
        ready.and(routed)
    }
}

#[derive(Args)]
pub struct Update {
    /// Change the code even though other functions share it
    #[arg(long, short)]
    force: bool,
    #[command(flatten)]
    definition: Definition,
}

impl Update {
    pub async fn run(mut self, api: &Api) -> Result<()> {
        let code = self.definition.gather().await?;
        let definition = &self.definition;
        let name = definition.name(code.as_ref())?;
        let (function, package, others) = definition.update(api, &name, code, self.force).await?;
        let package = definition.wait(api, &function, package).await?;
        announce::<FunctionSpec>(&name, "updated")?;
        for other in others.iter().filter(|_| !definition.no_wait) {
            match wait::function(api, other, package.as_ref()).await {
                Ok(()) => announce::<FunctionSpec>(other.name(), "updated")?,
                Err(error) => output::to_stderr(format_args!("warning: {error}")),
            }
        }
        Ok(())
    }
}

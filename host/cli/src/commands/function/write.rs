//! `scission function create` and `update`

use anyhow::{Context, Result};
use clap::Args;
use scission_model::{Function, FunctionSpec, InvocationSpec};

use super::{
    definition::{Definition, NO_CODE},
    unfinished,
};
use crate::{
    api::Api,
    commands::{
        common::announce,
        route::{self, RouteFlags},
    },
    output,
    specs::{Draft, Saving},
    wait,
};

#[derive(Args)]
pub struct Create {
    #[command(flatten)]
    definition: Definition,
    #[command(flatten, next_help_heading = "A route to create with it")]
    route: RouteFlags,
    #[command(flatten)]
    pub saving: Saving,
}

impl Create {
    pub async fn save(&mut self, mut draft: Draft) -> Result<()> {
        let code = self.definition.gather(&draft.catalog).await?;
        let definition = &self.definition;
        let name = definition.name(code.as_ref())?;
        let function = match (&code, &definition.pkg) {
            _ if definition.image.is_given() => definition.of_image(draft.key(&name))?,
            (Some(code), package) => {
                let package = package.as_ref().unwrap_or(&name);
                let environment = draft.add_package(package, &definition.code, code)?;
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
        let code = self.definition.gather(&api.platform.builtins).await?;
        let definition = &self.definition;
        let name = definition.name(code.as_ref())?;
        let route = self.route.spec_for(&name)?;
        self.route.require_secret(api).await?;
        let (function, package) = definition.create(api, &name, code, route.as_ref()).await?;
        warn_of_missing_destinations(api, &function).await;
        let ready =
            definition.wait(api, &function, package).await.and_then(|_| announce::<FunctionSpec>(&name, "created"));
        // The route is created even if the function failed, so that fixing the function is all that is left to do.
        let finish = async {
            if let Some(spec) = route {
                route::conclude(api, &route::ensure(api, spec).await?, definition.no_wait, "created").await?;
            }
            unfinished::finish(api, &name).await
        };
        ready.and(finish.await)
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
        let code = self.definition.gather(&api.platform.builtins).await?;
        let definition = &self.definition;
        let name = definition.name(code.as_ref())?;
        let (function, package, others) = definition.update(api, &name, code, self.force).await?;
        warn_of_missing_destinations(api, &function).await;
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

/// This is no error, since two functions may be each other's destinations, and one of them must come first.
async fn warn_of_missing_destinations(api: &Api, function: &Function) {
    for name in function.spec.invocation.iter().flat_map(InvocationSpec::destination_functions) {
        if matches!(api.find::<FunctionSpec>(name).await, Ok(None)) {
            output::note(format_args!("warning: the destination \"{name}\" does not exist; create that function"));
        }
    }
}

//! `scission canary`

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use scission_model::{Canary, CanaryPhase, CanarySpec, Name, Period};

use super::common::{Deleting, Get, Listing, Shown, announce, spelling};
use crate::{api::Api, global::Global, output, specs::Saving, wait};

#[derive(Subcommand)]
pub enum Command {
    /// Start moving a route's requests to a new function; they move back if too many fail
    Create {
        /// The canary's name [default: the route's name]
        #[arg(long)]
        name: Option<Name>,
        /// The route whose requests move
        #[arg(long, visible_alias = "route", value_name = "NAME")]
        httptrigger: Name,
        /// The function that they move to
        #[arg(long, visible_alias = "newfn", value_name = "NAME")]
        newfunction: Name,
        /// The function that the route calls now
        #[arg(long, visible_alias = "oldfn", value_name = "NAME")]
        oldfunction: Name,
        #[command(flatten)]
        pace: Pace,
        #[command(flatten)]
        saving: Saving,
    },
    /// Change a canary; a running one begins a new interval, and one that failed or was aborted starts again
    Update {
        /// The canary's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        pace: Pace,
    },
    /// Show one canary
    Get(Get),
    /// List canaries, with their progress
    List(Listing),
    /// Delete a canary; its route keeps the weights that it has
    Delete {
        /// The canary's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        deleting: Deleting,
    },
}

#[derive(Args)]
pub struct Pace {
    /// The percentage of the requests that each step moves [default: 20]
    #[arg(long, visible_alias = "step", value_name = "PERCENT")]
    increment_step: Option<u16>,
    /// How long each step is judged for [default: 2m]
    // Fission's alias is `internal`.
    #[arg(long, visible_alias = "interval", alias = "internal", value_name = "DURATION")]
    increment_interval: Option<Period>,
    /// The percentage of the new function's requests that may fail [default: 10]
    #[arg(long, visible_alias = "threshold", value_name = "PERCENT")]
    failure_threshold: Option<u16>,
}

impl Pace {
    fn apply(&self, spec: &mut CanarySpec) {
        spec.weightincrement = self.increment_step.unwrap_or(spec.weightincrement);
        spec.duration = self.increment_interval.unwrap_or(spec.duration);
        spec.failurethreshold = self.failure_threshold.unwrap_or(spec.failurethreshold);
    }
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        let connect = || Api::connect(global);
        match self {
            Self::Create { name, httptrigger, newfunction, oldfunction, pace, saving } => {
                let name = name.unwrap_or_else(|| httptrigger.clone());
                let mut spec = CanarySpec::new(httptrigger, oldfunction, newfunction);
                pace.apply(&mut spec);
                if let Some(mut draft) = saving.draft(global)? {
                    draft.add(&Canary::new(draft.key(&name), spec))?;
                    return draft.finish::<CanarySpec>(&name);
                }
                let api = connect().await?;
                conclude(&api, &api.create(&Canary::new(api.key(&name), spec)).await?, "created").await
            }
            Self::Update { name, pace } => {
                let api = connect().await?;
                let canary = api.modify(&name, |canary: &mut Canary| pace.apply(&mut canary.spec)).await?;
                if canary.phase() == CanaryPhase::Pending {
                    return conclude(&api, &canary, "updated").await;
                }
                let outcome = format!("is unchanged, and its status stays {}", spelling(&canary.phase()));
                announce::<CanarySpec>(&name, &outcome)
            }
            Self::Get(get) => get.print(&connect().await?.get::<CanarySpec>(&get.name).await?).map(drop),
            Self::List(listing) => listing.print(&connect().await?.list::<CanarySpec>(listing.all_namespaces).await?),
            Self::Delete { name, deleting } => {
                let api = connect().await?;
                let canary = api.find::<CanarySpec>(&name).await?;
                deleting.delete::<CanarySpec>(&api, &name, false).await?;
                if let Some(Canary { spec, .. }) = canary.filter(|canary| canary.status.is_under_way()) {
                    output::note(format_args!(
                        "Route '{route}' stays split, and nothing judges it now; to go back, use \
                         `scission route update --name {route} --function {}`.",
                        spec.oldfunction,
                        route = spec.trigger,
                    ));
                }
                Ok(())
            }
        }
    }
}

async fn conclude(api: &Api, canary: &Canary, outcome: &str) -> Result<()> {
    let started = wait::canary(api, canary).await.map_err(|error| {
        anyhow!("{error:#}\nThe canary config was {outcome}; see `scission canary get --name {}`.", canary.name())
    })?;
    announce::<CanarySpec>(canary.name(), &format!("{outcome}; {}", started.status.readiness.message()))
}

impl Shown for CanarySpec {
    const NARROW: usize = 5;
    const HEADINGS: &[&str] = &[
        "Route",
        "Old function",
        "New function",
        "Weight",
        "Status",
        "Step",
        "Interval",
        "Failure threshold",
        "Message",
    ];

    fn fields(canary @ Canary { spec, status, .. }: &Canary) -> Vec<String> {
        vec![
            spec.trigger.to_string(),
            spec.oldfunction.to_string(),
            spec.newfunction.to_string(),
            format!("{}%", status.weight),
            spelling(&canary.phase()),
            format!("{}%", spec.weightincrement),
            spec.duration.to_string(),
            format!("{}%", spec.failurethreshold),
            status.readiness.message().into(),
        ]
    }
}

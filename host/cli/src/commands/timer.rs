//! `scission timer`

use anyhow::{Result, bail, ensure};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use reqwest::Method;
use scission_model::{FunctionReference, FunctionSpec, InvocationMode, Name, Schedule, Timer, TimerRun, TimerSpec};

use super::common::{Deleting, Get, Listing, Shown, announce, invocation_mode, spelling};
use crate::{
    api::Api,
    global::Global,
    output::{self, Usage},
    specs::Saving,
    wait,
};

#[derive(Subcommand)]
pub enum Command {
    /// Call a function on a schedule
    Create {
        /// The timer's name [default: the function's name]
        #[arg(long)]
        name: Option<Name>,
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        saving: Saving,
    },
    /// Change a timer
    Update {
        /// The timer's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        change: Change,
    },
    /// Fire a timer now, and wait for the result
    Run {
        /// The timer's name
        #[arg(long)]
        name: Name,
    },
    /// Print the next times at which a schedule would fire
    #[command(visible_alias = "show")]
    Showschedule {
        #[command(flatten)]
        when: When,
        /// How many times to print
        #[arg(long, default_value_t = 1, value_name = "COUNT")]
        round: u16,
    },
    /// Show one timer
    Get(Get),
    /// List timers, with their last result and next run
    List(Listing),
    /// Delete a timer
    Delete {
        /// The timer's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        deleting: Deleting,
    },
}

#[derive(Args)]
pub struct When {
    /// The schedule: five cron fields such as '*/5 * * * *', six with seconds first, a shorthand such as @hourly, or
    /// '@every 90s'
    #[arg(long)]
    cron: Option<String>,
    /// The schedule's time zone, such as Europe/Paris [default: UTC]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
}

impl When {
    fn cron(&self) -> Result<&str, Usage> {
        self.cron.as_deref().ok_or(Usage("give the schedule with --cron"))
    }
}

#[derive(Args)]
pub struct Change {
    /// The function to call
    #[arg(long, value_name = "NAME")]
    function: Option<Name>,
    #[command(flatten)]
    when: When,
    /// The HTTP method of the call [default: POST]
    #[arg(long)]
    method: Option<String>,
    /// The path that the function sees [default: /]
    #[arg(long, value_name = "PATH")]
    subpath: Option<String>,
    /// sync, or async to store each tick as a call that is retried if it fails [default: sync]
    #[arg(long, value_parser = invocation_mode, value_name = "MODE")]
    invocation_mode: Option<InvocationMode>,
}

impl Change {
    /// Returns the new timer's spec, and the name of its function.
    fn new_spec(&self) -> Result<(TimerSpec, &Name)> {
        let function = self.function.as_ref().ok_or(Usage("name the function with --function"))?;
        let (time_zone, method, subpath, invocation_mode) = Default::default();
        let mut spec = TimerSpec {
            cron: self.when.cron()?.into(),
            time_zone,
            functionref: FunctionReference::to(function),
            method,
            subpath,
            invocation_mode,
        };
        self.apply(&mut spec);
        Ok((spec, function))
    }

    fn apply(&self, spec: &mut TimerSpec) {
        self.function.iter().for_each(|function| spec.functionref = FunctionReference::to(function));
        spec.invocation_mode = self.invocation_mode.unwrap_or(spec.invocation_mode);
        for (flag, field) in [
            (&self.when.cron, &mut spec.cron),
            (&self.when.timezone, &mut spec.time_zone),
            (&self.method, &mut spec.method),
            (&self.subpath, &mut spec.subpath),
        ] {
            flag.iter().for_each(|value| field.clone_from(value));
        }
    }

    async fn connect(&self, global: &Global) -> Result<Api> {
        let api = Api::connect(global).await?;
        if let Some(function) = &self.function {
            api.get::<FunctionSpec>(function).await?;
        }
        Ok(api)
    }
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        let connect = || Api::connect(global);
        match self {
            Self::Create { name, change, saving } => {
                let (spec, function) = change.new_spec()?;
                let name = name.as_ref().unwrap_or(function);
                if let Some(mut draft) = saving.draft(global)? {
                    draft.add(&Timer::new(draft.key(name), spec))?;
                    return draft.finish::<TimerSpec>(name);
                }
                let api = change.connect(global).await?;
                conclude(&api, &api.create(&Timer::new(api.key(name), spec)).await?, "created").await
            }
            Self::Update { name, change } => {
                let api = change.connect(global).await?;
                conclude(&api, &api.modify(&name, |timer: &mut Timer| change.apply(&mut timer.spec)).await?, "updated")
                    .await
            }
            Self::Run { name } => run(&connect().await?, &name).await,
            Self::Showschedule { when, round } => {
                let now = Timestamp::now();
                let schedule = Schedule::parse(when.cron()?, when.timezone.as_deref().unwrap_or_default(), now)?;
                ensure!(schedule.after(now).is_some(), "this schedule never comes; check its day and month");
                let ticks = std::iter::successors(schedule.after(now), |tick| schedule.after(*tick));
                ticks.take(round.into()).try_for_each(|tick| output::line(schedule.show(tick)))
            }
            Self::Get(get) => get.print(&connect().await?.get::<TimerSpec>(&get.name).await?).map(drop),
            Self::List(listing) => listing.print(&connect().await?.list::<TimerSpec>(listing.all_namespaces).await?),
            Self::Delete { name, deleting } => deleting.delete::<TimerSpec>(&connect().await?, &name, false).await,
        }
    }
}

async fn conclude(api: &Api, timer: &Timer, outcome: &str) -> Result<()> {
    wait::ready(api, timer).await?;
    let timer = api.get::<TimerSpec>(timer.name()).await?;
    announce::<TimerSpec>(
        timer.name(),
        &format!("{outcome}; its next run is on {}", show(&timer, timer.status.next_run)),
    )
}

async fn run(api: &Api, name: &Name) -> Result<()> {
    let asked: Timer =
        api.client.json(api.client.request(Method::POST, &format!("{}/run", api.path::<TimerSpec>(name)))).await?;
    let tick = asked.status.requested;
    let has_ended =
        |timer: &Timer| timer.status.requested != tick && timer.status.running.map(|lease| lease.tick) != tick;
    let ended = output::while_working(format!("Running {name}"), async |_| api.watch(&asked, has_ended).await).await?;
    match ended.status.last_run.filter(|run| Some(run.tick) == tick) {
        Some(run) if run.status == Some(202) && !asked.spec.invocation_mode.is_sync() => {
            announce::<TimerSpec>(name, &format!("queued its call, whose request id is {}", run.request_id))
        }
        Some(run) if run.status.is_some_and(|status| status < 400) => {
            announce::<TimerSpec>(name, &format!("ran: {}", result(&run)))
        }
        Some(run) => bail!(
            "timer \"{name}\" failed: {}; see `scission function log --name {} --request-id {}`",
            result(&run),
            asked.spec.functionref,
            run.request_id
        ),
        None => bail!("timer \"{name}\" did not run, since a scheduled run came first; see `scission timer list`"),
    }
}

fn result(run: &TimerRun) -> String {
    run.status.map_or("cut short".into(), |status| format!("{status} in {} ms", run.milliseconds))
}

fn show(timer: &Timer, time: Option<Timestamp>) -> String {
    timer.schedule().ok().zip(time).map_or("-".into(), |(schedule, time)| schedule.show(time))
}

impl Shown for TimerSpec {
    const NARROW: usize = 7;
    const HEADINGS: &[&str] = &[
        "Cron",
        "Function",
        "State",
        "Result",
        "Skipped",
        "Last run",
        "Next run",
        "Last skipped",
        "Request",
        "Mode",
        "Problem",
    ];

    fn fields(timer @ Timer { metadata, spec, status, .. }: &Timer) -> Vec<String> {
        let counts =
            [(status.overlapped, "overlapped"), (status.missed, "missed")].into_iter().filter(|(count, _)| *count > 0);
        let skipped = counts.map(|(count, how)| format!("{count} {how}")).collect::<Vec<_>>().join(", ");
        vec![
            spec.cron.clone(),
            spec.functionref.to_string(),
            if status.running.is_some() { "Running".into() } else { output::state(&status.readiness, metadata) },
            status.last_run.as_ref().map_or("-".into(), result),
            if skipped.is_empty() { "-".into() } else { skipped },
            show(timer, status.last_run.as_ref().map(|run| run.tick)),
            show(timer, status.next_run),
            show(timer, status.last_skipped),
            format!("{} {}", spec.method(), spec.path()),
            spelling(&spec.invocation_mode),
            status.readiness.message().into(),
        ]
    }
}

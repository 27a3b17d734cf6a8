//! `scission spec`

use anyhow::Result;
use clap::Subcommand;
use scission_model::{AllowedHost, Name};

use crate::{
    api::Api,
    code::{Omissions, Watched},
    global::Global,
    output,
    specs::{Applying, Deployment, Directory, Reading, Report},
};

#[derive(Subcommand)]
pub enum Command {
    /// Start a directory of specs
    Init {
        /// The name of this set of specs [default: the name of the specs directory's parent]
        #[arg(long)]
        name: Option<String>,
        /// The id that marks the objects that these specs own [default: a random one]
        #[arg(long, visible_alias = "id", value_parser = clap::builder::NonEmptyStringValueParser::new(), value_name = "ID")]
        deployid: Option<String>,
        #[command(flatten)]
        directory: Directory,
    },
    /// Make the server match the specs
    Apply {
        /// Apply and wait again whenever a spec or its code is saved
        #[arg(long, conflicts_with = "dry_run")]
        watch: bool,
        /// A host that functions may connect to, if they list no allowedHosts of their own
        #[arg(long, value_delimiter = ',', value_parser = |host: &str| host.parse::<AllowedHost>().map(|_| host.to_owned()), value_name = "HOST[:PORT]")]
        allow_host: Vec<String>,
        /// Fission's other name for --force-namespace
        #[arg(long, hide = true)]
        force: bool,
        #[command(flatten)]
        applying: Applying,
        #[command(flatten)]
        source: Source,
    },
    /// Check the specs and their files, with no server
    Validate {
        /// Accepted as in Fission; with no server to ask, there are no conflicts
        #[arg(long = "allowconflicts", hide = true)]
        _allowconflicts: bool,
        #[command(flatten)]
        source: Source,
    },
    /// List the objects on the server that the specs own
    List(Source),
    /// Delete the objects on the server that the specs own
    Destroy(Source),
}

#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    directory: Directory,
    #[command(flatten)]
    reading: Reading,
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        let report = &mut Report::default();
        match self {
            Self::Init { name, deployid, directory } => {
                let above = std::path::absolute(&directory.specdir)?
                    .parent()
                    .and_then(|above| Name::derive(above.file_name()?.to_str()?));
                let name = name.or(above.map(|name| name.to_string())).unwrap_or("specs".into());
                let uid = deployid.unwrap_or_else(|| format!("{name}-{:032x}", fastrand::u128(..)));
                output::line(format_args!(
                    "created {}",
                    directory.init(&Deployment { name, uid, allowed_hosts: Vec::new() })?.display()
                ))
            }
            Self::Apply { watch, allow_host, force, mut applying, source: Source { directory, mut reading } } => {
                let api = Api::connect(global).await?;
                applying.wait |= watch;
                reading.force_namespace |= force;
                loop {
                    let specs = directory.read(&api.namespace, &reading, report);
                    let files = watch.then(|| {
                        let archives = specs.as_ref().map(|specs| specs.sources()).unwrap_or_default();
                        Watched::new(archives, Omissions::of(&api.platform.builtins), vec![directory.specdir.clone()])
                    });
                    let apply = async {
                        let mut specs = specs?;
                        specs.deployment.allowed_hosts.extend(allow_host.iter().cloned());
                        specs.apply(&api, &applying, report).await
                    };
                    let applied = apply.await;
                    let Some(mut files) = files else { return applied };
                    applied.unwrap_or_else(|error| output::error(&error));
                    output::note("Watching for changes; Ctrl-C stops.");
                    files.changed().await;
                    *report = Report::default();
                }
            }
            Self::Validate { source: Source { directory, reading }, .. } => {
                let mut specs = directory.read(
                    &global.named_namespace()?.unwrap_or_else(Name::default_namespace),
                    &reading,
                    report,
                )?;
                specs.check(&scission_server::builtin_catalog()?, None, report).await?;
                report.conclude("the specs are not valid")?;
                output::line(format_args!("The specs are valid, with {} objects.", specs.object_count()))
            }
            // Errors in the specs are ignored here, since they do not stop us from finding the objects that the specs
            // own.
            Self::List(Source { directory, reading }) => {
                let api = Api::connect(global).await?;
                directory.read(&api.namespace, &reading, report)?.list(&api).await
            }
            Self::Destroy(Source { directory, reading }) => {
                let api = Api::connect(global).await?;
                directory.read(&api.namespace, &reading, report)?.destroy(&api).await
            }
        }
    }
}

//! `scission storage`

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use indicatif::HumanBytes;
use reqwest::Method;
use scission_model::wire::Collected;

use super::common::duration;
use crate::{
    api::Api,
    output::{self, FormatFlag},
};

#[derive(Subcommand)]
pub enum Command {
    /// Remove the packages and archives that no function uses, in every namespace or the one named
    Gc {
        /// Keep archives that were uploaded within this time
        #[arg(long, default_value = "1h", value_parser = duration, value_name = "DURATION")]
        grace: Duration,
        #[command(flatten)]
        format: FormatFlag,
    },
}

impl Command {
    pub async fn run(self, api: &Api) -> Result<()> {
        let Self::Gc { grace, format } = self;
        let mut request = api.client.request(Method::POST, "/v1/gc").query(&[("grace", grace.as_secs())]);
        if api.namespace_given {
            request = request.query(&[("namespace", &api.namespace)]);
        }
        let collected: Collected = api.client.json(request).await?;
        if format.print(&collected)? {
            return Ok(());
        }
        let Collected { packages, archives, bytes, spared_archives } = collected;
        if spared_archives > 0 {
            output::note(format_args!(
                "{spared_archives} unused archives are within their grace period; --grace 0 removes them too"
            ));
        }
        output::line(format_args!(
            "removed {} packages and {archives} archives ({})",
            packages.len(),
            HumanBytes(bytes)
        ))
    }
}

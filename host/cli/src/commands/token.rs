//! `scission token`

use anyhow::{Result, ensure};
use clap::Subcommand;
use scission_model::{
    Digest, Name, Token, TokenSpec,
    wire::{Finding, List, Verdict},
};

use super::common::{Listing, Shown, announce};
use crate::{api::Api, output};

#[derive(Subcommand)]
pub enum Command {
    /// Create a token for one namespace and print it; it cannot be shown again
    Create {
        /// The token's name
        #[arg(long)]
        name: Name,
        /// Let the token read resources, code and logs, but change nothing
        #[arg(long)]
        read_only: bool,
    },
    /// List tokens, by name
    List(Listing),
    /// Revoke a token immediately
    #[command(visible_alias = "delete")]
    Revoke {
        /// The token's name
        #[arg(long)]
        name: Name,
    },
}

impl Command {
    pub async fn run(self, api: &Api) -> Result<()> {
        ensure!(
            !api.platform.kubernetes,
            "on Kubernetes, the cluster controls access; bind the role scission-editor or scission-viewer"
        );
        match self {
            Self::Create { name, read_only } => {
                let token = format!("scission_{}", scission_api::random_token()?);
                api.create(&Token::new(api.key(&name), TokenSpec { sha256: Some(Digest::of(&token)), read_only }))
                    .await?;
                output::line(token)?;
                output::note(format_args!(
                    "This token is for namespace {}, and cannot be shown again. Set it as SCISSION_TOKEN, together with SCISSION_SERVER.",
                    api.namespace
                ));
                let findings = api.client.get::<List<Finding>>("/v2/platform/checks").await?.items;
                for finding in
                    findings.iter().filter(|finding| finding.subject == "tenants" && finding.verdict != Verdict::Ok)
                {
                    output::note(format_args!("warning: {}", finding.detail));
                }
                Ok(())
            }
            Self::List(listing) => listing.print(&api.list::<TokenSpec>(listing.all_namespaces).await?),
            Self::Revoke { name } => {
                api.delete::<TokenSpec>(&name, false).await?;
                announce::<TokenSpec>(&name, "revoked")
            }
        }
    }
}

impl Shown for TokenSpec {
    const NARROW: usize = 2;
    const HEADINGS: &[&str] = &["May", "Created"];

    fn fields(Token { metadata, spec, .. }: &Token) -> Vec<String> {
        let created = metadata.creation_timestamp.map(|time| format!("{time:.0}")).unwrap_or_default();
        vec![if spec.read_only { "read" } else { "read and write" }.into(), created]
    }
}

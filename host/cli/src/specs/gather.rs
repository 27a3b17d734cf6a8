//! Making or fetching the archives that the packages in the specs refer to.

use anyhow::{Context, Result};
use scission_model::PackageSpec;

use super::{
    Entry, Report, Specs,
    archive::{ARCHIVE_KIND, SCHEME},
};
use crate::code::{Gathered, Layout, Omissions, dotenv_warning};

impl Specs {
    /// Gives a package the archives that its spec points to.
    pub(super) async fn gather(&self, package: &mut Entry<PackageSpec>, omissions: &Omissions, report: &mut Report) {
        for wanted in std::mem::take(&mut package.wanted) {
            let gather = async {
                let mut files = self.files_at(&wanted.url, omissions, report).await?;
                let archive = files.archive()?;
                files.require_digest(wanted.checksum)?;
                anyhow::Ok((files, archive))
            };
            match gather.await.with_context(|| wanted.url.clone()) {
                Ok((files, archive)) => {
                    let spec = &mut package.object.spec;
                    package.uploads.extend(archive.stored().map(|_| files));
                    *if wanted.role == "source" { &mut spec.source } else { &mut spec.deployment } = Some(archive);
                }
                Err(error) => report.fail(package.place.of(&format!("spec.{}.url", wanted.role)), error),
            }
        }
    }

    async fn files_at(&self, url: &str, omissions: &Omissions, report: &mut Report) -> Result<Gathered> {
        let Some(name) = url.strip_prefix(SCHEME) else { return Gathered::from(&[url.into()], Layout::Flat).await };
        let (archive, place) =
            self.archives.get(name).with_context(|| format!("there is no {ARCHIVE_KIND} of this name"))?;
        let warn = |index| {
            report
                .warn(place.of(&format!("include.{index}")), format_args!("{} matches no file", archive.include[index]))
        };
        let gathered = archive.gather(&self.root, omissions, warn).await?;
        if let Some(warning) = dotenv_warning(&gathered.files) {
            report.warn(place.of("include"), warning);
        }
        Ok(gathered)
    }
}

use std::process::Command;

use crate::support::{Outcome, repository};

fn render(settings: &str) -> Outcome {
    let arguments = ["template", "scission", "deploy/chart", "--set", settings];
    Outcome::of(Command::new("helm").args(arguments).current_dir(repository()))
}

#[test]
#[ignore = "needs the cluster"]
fn state_asks_for_a_volume_by_default_only_where_storage_does() {
    const CLAIM: &str = "kind: PersistentVolumeClaim\nmetadata:\n  name: scission-state";
    const SIGNS: [&str; 4] = [CLAIM, "mountPath: /state ", "SCISSION_STATE_DATABASE", "--no-state"];
    let [claim, file, database, off] = SIGNS;
    for (settings, expected) in [
        ("storage.type=volume", &[claim, file][..]),
        // An upgrade with --reuse-values has no values for state.
        ("state=null", &[claim, file]),
        ("storage.type=none", &[off]),
        ("storage.type=s3,storage.s3.url=s3://bucket", &[off]),
        ("storage.volume.existingClaim=archives", &[off]),
        ("storage.type=none,state.type=embedded", &[claim, file]),
        ("storage.type=none,state.volume.storageClassName=fast", &[claim, file]),
        ("storage.type=none,state.volume.existingClaim=keys", &[file]),
        ("state.postgres.secretName=db", &[database]),
        ("state.postgres.secretName=db,state.type=none", &[off]),
    ] {
        let rendered = render(settings).succeeded().stdout;
        let found: Vec<_> = SIGNS.into_iter().filter(|sign| rendered.contains(sign)).collect();
        assert_eq!(found, expected, "{settings}");
    }
    render("state.type=postgres").failed_with("state.postgres.secretName is required");
    render("state.type=redis").failed_with("state.type must be embedded, postgres or none");
}

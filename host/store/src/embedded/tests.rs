use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use scission_model::{RouteSpec, SecretSpec};
use tempfile::TempDir;

use super::{database::format_in, *};

const SECRET: Kind = Kind::of::<SecretSpec>();
const VALUE: &str = "aHVudGVyMg==";

fn key(digit: char) -> SecretsKey {
    digit.to_string().repeat(64).parse().unwrap()
}

fn keyring(current: Option<char>, old: &str) -> Keyring {
    Keyring { current: current.map(key), old: old.chars().map(key).collect(), lost: None }
}

/// A database file, which each call opens and closes again.
struct Fixture {
    path: PathBuf,
    runtime: tokio::runtime::Runtime,
    _directory: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let (directory, runtime) =
            (tempfile::tempdir().unwrap(), tokio::runtime::Builder::new_current_thread().build());
        Self { path: directory.path().join("db"), runtime: runtime.unwrap(), _directory: directory }
    }

    fn with<T>(&self, keys: Keyring, work: impl AsyncFnOnce(&Embedded) -> Result<T>) -> Result<T> {
        self.runtime.block_on(work(&Embedded::open_with(&self.path, keys)?))
    }

    fn create(&self, keys: Keyring, kind: Kind, name: &str, spec: Value) {
        let object = json!({ "metadata": { "annotations": { "copy": VALUE } }, "spec": spec });
        self.with(keys, async |store| store.create(kind, &name.parse()?, object).await).unwrap();
    }

    fn create_secret(&self, keys: Keyring, name: &str) {
        self.create(keys, SECRET, name, json!({ "data": { "password": VALUE } }));
    }

    fn secrets(&self, keys: Keyring) -> Result<Vec<Value>> {
        self.with(keys, async |store| store.list(SECRET, None).await)
    }

    fn dump(&self, keys: Keyring) -> Dump {
        self.with(keys, async |store| store.dump().await).unwrap()
    }

    fn holds(&self, text: &str) -> bool {
        String::from_utf8_lossy(&fs::read(&self.path).unwrap()).contains(text)
    }
}

#[test]
fn a_crash_during_creation_does_no_harm_and_an_empty_file_is_refused() {
    let file = Fixture::new();
    fs::write(file.path.with_extension("new"), "half written").unwrap();
    file.secrets(Keyring::default()).unwrap();

    fs::write(&file.path, "").unwrap();
    assert!(file.secrets(Keyring::default()).is_err());
    assert_eq!(file.path.metadata().unwrap().len(), 0);
}

#[test]
fn secrets_stay_the_same_through_encryption_rotation_and_decryption() {
    let file = Fixture::new();
    for name in ["a/kept", "a/deleted"] {
        file.create_secret(Keyring::default(), name);
    }
    file.with(Keyring::default(), async |store| store.delete(SECRET, &"a/deleted".parse()?, None).await).unwrap();
    let before = file.secrets(Keyring::default()).unwrap();
    assert!(file.holds(VALUE));

    assert_eq!(file.secrets(keyring(Some('1'), "")).unwrap(), before);
    assert_eq!((file.holds(VALUE), format_in(&file.path)), (false, Some(3)));
    assert_eq!(file.secrets(keyring(Some('2'), "31")).unwrap(), before);
    assert!(!file.holds(&key('1').id().to_string()) && file.holds(&key('2').id().to_string()));
    assert_eq!(file.secrets(keyring(Some('2'), "")).unwrap(), before);
    assert_eq!(file.secrets(keyring(None, "2")).unwrap(), before);
    assert_eq!((file.secrets(Keyring::default()).unwrap(), format_in(&file.path)), (before, Some(1)));
    assert_eq!(file.dump(Keyring::default()).version, 3);
}

#[test]
fn a_missing_or_wrong_key_is_refused_even_without_secrets() {
    let file = Fixture::new();
    file.secrets(keyring(Some('1'), "")).unwrap();
    for keys in
        [Keyring::default(), keyring(Some('2'), "3"), Keyring { lost: Some(key('2').id()), ..keyring(None, "") }]
    {
        let error = file.secrets(keys).unwrap_err();
        assert!(error.message.contains(&format!("encrypted with key {}", key('1').id())), "{error}");
    }
}

#[test]
fn only_the_secrets_go_with_a_lost_key_and_only_if_it_is_not_given() {
    let file = Fixture::new();
    file.create_secret(keyring(Some('1'), ""), "a/db");
    file.create(keyring(Some('1'), ""), Kind::of::<RouteSpec>(), "a/r", json!({}));
    let losing = |current| Keyring { lost: Some(key('1').id()), ..keyring(Some(current), "") };
    assert_eq!([file.dump(losing('1')).objects.len(), file.dump(losing('2')).objects.len()], [2, 1]);
    assert!(file.secrets(keyring(Some('2'), "")).unwrap().is_empty());
}

#[test]
fn a_dump_is_encrypted_and_a_secret_moved_within_it_is_refused() {
    let (file, restored, altered) = (Fixture::new(), Fixture::new(), Fixture::new());
    file.create_secret(keyring(Some('1'), ""), "a/db");
    let mut dump = file.dump(keyring(Some('1'), ""));
    assert_eq!((dump.format_version, json!(dump).to_string().contains(VALUE)), (3, false));
    Embedded::restore(&restored.path, &dump).unwrap();
    assert!(restored.secrets(Keyring::default()).is_err());
    assert_eq!(restored.secrets(keyring(Some('1'), "")).unwrap()[0]["spec"]["data"]["password"], VALUE);

    dump.objects.insert("secrets/b/db".into(), dump.objects["secrets/a/db"].clone());
    Embedded::restore(&altered.path, &dump).unwrap();
    assert!(altered.secrets(keyring(Some('1'), "")).unwrap_err().message.contains("secrets/b/db cannot be decrypted"));
}

#[test]
fn a_rewrite_keeps_a_link_and_the_mode_and_an_interrupted_one_is_cleared_away() {
    let (file, link) = (Fixture::new(), Fixture::new());
    file.create_secret(Keyring::default(), "a/db");
    fs::set_permissions(&file.path, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file.path, &link.path).unwrap();
    link.secrets(keyring(Some('1'), "")).unwrap();
    assert!(link.path.is_symlink() && !file.holds(VALUE));
    assert_eq!(file.path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    fs::write(file.path.with_extension("new"), VALUE).unwrap();
    assert_eq!(link.secrets(keyring(Some('1'), "")).unwrap().len(), 1);
    assert!(!file.path.with_extension("new").exists());
}

#[test]
fn the_first_guarded_route_raises_the_format_and_a_dump_has_only_the_format_that_it_needs() {
    let (file, route) = (Fixture::new(), Kind::of::<RouteSpec>());
    let formats = || (format_in(&file.path), file.dump(Keyring::default()).format_version);
    file.create(Keyring::default(), route, "a/open", json!({}));
    assert_eq!(formats(), (Some(1), 1));
    file.create(Keyring::default(), route, "a/guarded", json!({ "auth": {} }));
    file.create(Keyring::default(), route, "a/later", json!({}));
    assert_eq!(formats(), (Some(3), 3));
    file.with(Keyring::default(), async |store| store.delete(route, &"a/guarded".parse()?, None).await).unwrap();
    assert_eq!(formats(), (Some(3), 1));
}

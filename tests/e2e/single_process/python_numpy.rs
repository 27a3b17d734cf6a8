//! numpy's generators across a snapshot. Its other behaviour is compared with native Python in tests/python/compared.

use std::fs;

use crate::support::{Server, Tenant, assert_contains, python::Index, repository};

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn instances_share_only_the_numpy_generators_that_were_seeded() {
    let index = Index::in_json();
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    for file in ["main.py", "requirements.txt"] {
        let source = repository().join("tests/python/numpy_seeds").join(file);
        t.write(&format!("app/{file}"), fs::read(source).unwrap());
    }
    for (name, has_snapshot) in [("unseeded", true), ("seeded", true), ("frozen", false), ("jumped", false)] {
        t.publish(name, &format!("--source-files app --onceonly -e LOADING={name}"));
        let [first, second] = [(); 2].map(|()| t.get(&format!("/{name}")).json());
        assert_eq!(first["loaded_at"] == second["loaded_at"], has_snapshot, "{name}");
        for (generator, value) in first["unseeded"].as_object().unwrap() {
            assert_ne!(value, &second["unseeded"][generator], "{name}: {generator}");
        }
        // These are native numpy's second normal deviates for the seed 7.
        for answer in [first, second] {
            for (generator, value) in answer["seeded"].as_object().unwrap() {
                assert_eq!(value, if generator == "default" { "0.298746" } else { "-0.465937" }, "{name}: {generator}");
            }
        }
    }
    assert_contains(&t.run("fn log --name jumped"), "numpy.random drew secure random bytes");
}

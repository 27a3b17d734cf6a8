//! Whether a pool should exist, and which functions it serves.

use std::collections::BTreeSet;

use scission_model::{Function, Key, Name};
use scission_store::Store;

/// The pools that one function needs. The two differ after a failed move to another environment, because the old
/// revision goes on serving.
pub(super) struct Needs {
    function: Name,
    /// The pool that the function's spec asks for.
    specified: Option<Key>,
    /// The pool of the function's serving revision.
    serving: Option<Key>,
}

impl Needs {
    pub fn of(function: &Function, store: &Store) -> Self {
        Self {
            function: function.name().clone(),
            specified: function.spec.worker_pool(&function.key()),
            serving: function.serving_key().and_then(|key| store.revisions.get(&key)?.worker_pool()),
        }
    }

    pub fn pools(self) -> impl Iterator<Item = Key> {
        self.specified.into_iter().chain(self.serving)
    }
}

/// What a pool's environment runs functions in.
#[derive(Debug, Clone, Copy)]
pub(super) enum Runtime {
    Wasi,
    Container,
    /// The environment is missing, invalid or not allowed.
    Unusable,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Demand {
    Unwanted,
    /// The pool should exist and serve these functions, of which there may be none.
    Wanted(BTreeSet<Name>),
}

impl Demand {
    /// `is_defined` says whether the namespace has an Environment of the pool's name. Such an environment has a pool
    /// before any function uses it, while a built-in one does not.
    pub fn of(pool: &Key, runtime: Runtime, is_defined: bool, needs: &[Needs]) -> Self {
        let is_served = |needs: &Needs| needs.serving.as_ref() == Some(pool);
        let users = needs.iter().filter(|needs| needs.specified.as_ref() == Some(pool) || is_served(needs));
        let functions: BTreeSet<_> = users.map(|needs| needs.function.clone()).collect();
        let is_wanted = match runtime {
            Runtime::Wasi => is_defined || !functions.is_empty(),
            // The environment has become a container's, but revisions from before that may still serve.
            Runtime::Container => needs.iter().any(is_served),
            Runtime::Unusable => false,
        };
        if is_wanted { Self::Wanted(functions) } else { Self::Unwanted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Key {
        Key::new(&Name::default_namespace(), &name.parse().unwrap())
    }

    /// The needs of a namespace whose only function is `f`.
    fn only(specified: &str, serving: Option<&str>) -> [Needs; 1] {
        [Needs { function: key("f").name, specified: Some(key(specified)), serving: serving.map(key) }]
    }

    fn wanted_by_f() -> Demand {
        Demand::Wanted([key("f").name].into())
    }

    #[test]
    fn a_built_in_environment_has_a_pool_only_while_it_is_used() {
        assert_eq!(Demand::of(&key("a"), Runtime::Wasi, false, &only("b", None)), Demand::Unwanted);
        assert_eq!(Demand::of(&key("a"), Runtime::Wasi, false, &only("a", None)), wanted_by_f());
        assert_eq!(Demand::of(&key("a"), Runtime::Wasi, true, &[]), Demand::Wanted(BTreeSet::new()));
    }

    #[test]
    fn a_function_that_is_moving_needs_both_pools() {
        for pool in ["old", "new"] {
            assert_eq!(Demand::of(&key(pool), Runtime::Wasi, false, &only("new", Some("old"))), wanted_by_f());
        }
    }

    #[test]
    fn a_container_environment_has_workers_only_for_revisions_that_still_serve() {
        assert_eq!(Demand::of(&key("a"), Runtime::Container, true, &only("a", None)), Demand::Unwanted);
        assert_eq!(Demand::of(&key("a"), Runtime::Container, true, &only("a", Some("a"))), wanted_by_f());
    }

    #[test]
    fn an_unusable_environment_has_no_pool() {
        assert_eq!(Demand::of(&key("a"), Runtime::Unusable, true, &only("a", Some("a"))), Demand::Unwanted);
    }
}

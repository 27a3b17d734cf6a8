//! One suite for both engines. A test takes the kind of engine, and `on_both_engines!` runs it on each.

mod backups;
mod concurrency;
mod fixture;
mod keys;
mod model;
mod postgres;
mod queues;
mod quotas;
mod server;
mod topics;

macro_rules! on_both_engines {
    ($($test:ident),* $(,)?) => {
        $crate::tests::on_both_engines!(@ embedded, Embedded, $($test),*);
        $crate::tests::on_both_engines!(@ postgres, Postgres, $($test),*);
    };
    (@ $module:ident, $kind:ident, $($test:ident),*) => {
        mod $module {
            $(#[tokio::test]
            async fn $test() {
                let _turn = $crate::tests::server::turn().await;
                super::$test(super::Kind::$kind).await;
            })*
        }
    };
}
use on_both_engines;

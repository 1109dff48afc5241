//! The promises of `docs/architecture.md`, as seeded properties over generated objects, tenants and rules.

mod convergent;
mod isolating;
mod lossless;
mod valid_names;

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestCaseResult, TestRunner},
};

use crate::support::server::Server;

/// A tenant's host namespace picks its rules.
const HOST_NAMESPACES: [&str; 4] = ["built-in", "as-vcluster", "isolate-all", "dedicated"];

fn fleet() -> Server {
    Server::with_rules(
        r#"
version: 1
reservedTaints: [dedicated]
defaults:
  resources: [{group: example.com, kind: Widget, references: [{path: spec.secret, kind: Secret}]}]
tenants:
  - {match: {namespace: as-vcluster}, labels: {isolate: []}}
  - {match: {namespace: isolate-all}, labels: {isolate: ["*"]}, pods: {tokensInSecrets: true}}
  - match: {namespace: dedicated}
    annotations: {fromHost: [host/mirrored]}
    pods: {tolerations: ["dedicated=${tenant.name}:NoSchedule"], nodeSelector: {pool: own}, images: {"web:*": "mirror/web:*"}}
"#,
    )
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.
fn check<S: Strategy>(cases: u32, strategy: &S, property: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let config = proptest::test_runner::contextualize_config(config);
    TestRunner::new(config).run(strategy, property).unwrap_or_else(|failure| panic!("{failure}"));
}

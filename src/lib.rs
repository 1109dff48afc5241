//! The implementation of the `vtranslate` command.
//!
//! The product's interfaces are its gRPC API, its command line and its rules file. This crate exports only [`run`].

mod allowance;
mod amend;
mod api;
mod api_server;
mod audit;
mod budget;
mod cli;
mod context;
mod drain;
mod error;
mod exchange;
mod finding;
mod fleet;
mod flows;
mod folders;
mod kinds;
mod mirror;
mod object;
mod reconcile;
mod rules;
mod scheduling;
mod selector;
mod server;
mod tenant;
mod toleration;
mod translate;
mod yaml;

pub use cli::run;

/// What this repository's benchmarks and fuzz targets reach. It changes without notice.
#[cfg(feature = "unstable-internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::rules::{RuleFlags, Rules, Tenant, import};
    pub use crate::server::identity::{Policy, Verifier};
    pub use crate::{allowance::*, context::*, error::*, object::*, reconcile::*, tenant::*};

    pub mod api {
        pub use crate::api::*;
    }

    pub mod scheduling {
        pub use crate::scheduling::*;
    }

    pub mod yaml {
        pub use crate::yaml::*;
    }
}

//! What a request tells of the two clusters, besides the object itself.

mod catalog;
mod cluster;
mod inquiry;
mod need;
mod related;

pub use catalog::Catalog;
pub use cluster::{Address, Cluster};
pub use inquiry::{Inquiry, LookUp, Row, Topic};
pub use need::Need;
pub use related::{Lookup, Related};

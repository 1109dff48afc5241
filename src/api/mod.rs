//! The RPCs as synchronous functions from a request to its response, shared by the server and the command line.

mod batch_translate_objects;
mod call;
mod check_scheduling;
mod compute_pdb_budget;
mod convert;
mod get_tenant;
mod input;
pub mod proto;
pub mod refusal;
mod structs;
mod translate_name;
mod translate_object;

pub use batch_translate_objects::batch_translate_objects;
pub use call::Call;
pub use check_scheduling::check_scheduling;
pub use compute_pdb_budget::compute_pdb_budget;
pub use get_tenant::get_tenant;
pub use translate_name::translate_name;
pub use translate_object::translate_object;

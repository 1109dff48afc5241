//! The operator's rules: the file, and what it resolves to for one tenant.
//!
//! One table, [`schema`], describes the file. Checking, merging and the JSON Schema all walk it.

mod advice;
mod check;
mod effective;
mod expression;
mod flags;
mod fleet;
mod images;
mod import;
mod imports;
mod json_schema;
mod key_set;
mod layers;
mod load;
mod part;
mod placeholders;
pub mod presets;
mod refusal;
mod report;
mod resource;
mod schema;
mod shape;
mod syntax;
mod tenant;
#[cfg(test)]
mod tests;
mod toleration;

pub use advice::advise;
pub use effective::{SyncMode, SyncRules, TenantRules};
pub use expression::Expression;
pub use flags::RuleFlags;
pub use fleet::Rules;
pub use images::Images;
pub use import::import;
pub use imports::Import;
pub use json_schema::json_schema;
pub use key_set::KeySet;
pub use load::{MAX_FILE_BYTES, RulesText};
pub use part::{Part, PartRole};
pub use refusal::{Exception, Refusal};
pub use report::{Diagnostic, RulesErrors};
pub use resource::{
    Patch, PatchAction, ReferenceField, ResourceRule, ResourceSync, Scope, SelectorField, SelectorForm,
};
pub use tenant::{Revision, Tenant};
pub use toleration::parse as parse_toleration;

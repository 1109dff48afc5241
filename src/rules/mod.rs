//! The operator's rules: the file, and what it resolves to for one tenant.

mod effective;
mod expression;
mod key_set;
mod resource;

pub use effective::{AnnotationRules, Images, LabelRules, PodRules, RewriteHosts, SyncMode, SyncRules, TenantRules};
pub use expression::Expression;
pub use key_set::KeySet;
pub use resource::{Patch, PatchAction, ReferenceField, ResourceRule, Scope, SelectorField, SelectorForm};

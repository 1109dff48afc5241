//! Where in an object a ledger entry belongs.

use super::{first_format, second_format};
use crate::object::Node;

/// The hash of a field's path, in each format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub(super) root: u64,
    pub(super) first: u64,
    pub(super) second: u64,
}

impl Place {
    /// The object's own fields are below this.
    pub const FIELDS: Self = Self::root(0);
    /// Labels, by their host key.
    pub const LABELS: Self = Self::root(1);
    /// Annotations that are the tenant's.
    pub const ANNOTATIONS: Self = Self::root(2);
    /// Annotations that vcluster mirrored from the host onto the virtual object.
    pub const HOST_ANNOTATIONS: Self = Self::root(3);
    /// Whether each of the tenant's label keys is renamed.
    pub const ISOLATION: Self = Self::root(4);
    /// What either side may set, where the tenant did: a Service's addresses, a volume's claim. Never in the first format.
    pub const CHOICES: Self = Self::root(5);

    const fn root(root: u64) -> Self {
        Self { root, first: root, second: root }
    }

    /// The place of the object's field at these keys.
    pub fn of_field(keys: &[&str]) -> Self {
        keys.iter().fold(Self::FIELDS, |place, key| place.child(key))
    }

    pub fn child(self, key: &str) -> Self {
        Self { first: first_format::child(self.first, key), second: second_format::child(self.second, key), ..self }
    }

    /// The place of a list item that has no name but its value.
    pub fn item(self, value: &Node<'_>) -> Self {
        let (first, second) = (first_format::hash(value, self.first), second_format::hash(value, self.second));
        Self { first, second, ..self }
    }
}

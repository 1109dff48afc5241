//! The objects that a caller sent along, sorted once so that no look-up walks them all.

use std::cmp::Ordering;

use super::{Inquiry, Need, Related};
use crate::{
    allowance::Allowance,
    object::{Object, ObjectRef},
};

/// A request's `related`, and what it promises about the objects that it did not send.
#[derive(Debug, Default)]
pub struct Catalog<'r> {
    /// By kind and name. Both sorts are stable, so equals keep the request's order.
    by_name: Vec<&'r Object<'r>>,
    /// By kind and namespace.
    by_namespace: Vec<&'r Object<'r>>,
    /// By name.
    looked_up: Vec<Need>,
    shared: Option<&'r Catalog<'r>>,
    pub(super) failure: Option<&'r str>,
    pub(super) inquiry: Option<&'r Inquiry<'r>>,
}

impl<'r> Catalog<'r> {
    /// `objects` holds all that matches `looked_up`.
    pub fn new(objects: &'r [Object<'r>], mut looked_up: Vec<Need>) -> Self {
        let mut by_name: Vec<_> = objects.iter().collect();
        let mut by_namespace = by_name.clone();
        by_name.sort_by(|a, b| (&a.kind, &a.name, &a.namespace).cmp(&(&b.kind, &b.name, &b.namespace)));
        by_namespace.sort_by(|a, b| (&a.kind, &a.namespace).cmp(&(&b.kind, &b.namespace)));
        looked_up.sort_unstable_by(|a, b| a.objects.name.cmp(&b.objects.name));
        Self { by_name, by_namespace, looked_up, shared: None, failure: None, inquiry: None }
    }

    /// There are no objects but these.
    pub fn complete(objects: &'r [Object<'r>]) -> Self {
        Self::new(objects, vec![Need::default()])
    }

    /// Adds what a batch gives to all of its items. An object that is in both is taken from here.
    pub fn over(self, shared: Option<&'r Self>) -> Self {
        Self { shared, ..self }
    }

    /// Notes why the caller cannot send more, unless that is empty.
    pub fn failing(self, reason: &'r str) -> Self {
        Self { failure: Some(reason).filter(|reason| !reason.is_empty()), ..self }
    }

    /// Notes each look-up in `inquiry`, which also has the summaries.
    pub fn within(self, inquiry: &'r Inquiry<'r>) -> Self {
        Self { inquiry: Some(inquiry), ..self }
    }

    /// For reading at the expense of `allowance`.
    pub fn related(&'r self, allowance: &'r Allowance) -> Related<'r> {
        Related { catalog: self, allowance }
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.shared)
    }

    /// The objects that have the kind, namespace and name of `wanted`, in any group.
    pub(super) fn candidates<'s>(&'s self, wanted: &'s ObjectRef) -> impl Iterator<Item = &'s [&'r Object<'r>]> {
        let order = |held: &str, asked: &str| if asked.is_empty() { Ordering::Equal } else { held.cmp(asked) };
        self.layers().map(move |layer| {
            run(if wanted.name.is_empty() { &layer.by_namespace } else { &layer.by_name }, |object| {
                (*object.kind)
                    .cmp(&wanted.kind)
                    .then_with(|| order(&object.name, &wanted.name))
                    .then_with(|| order(&object.namespace, &wanted.namespace))
            })
        })
    }

    /// The entries of `looked_up` that could include an object of this name, or a set if that is empty.
    pub(super) fn promises<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s [Need]> {
        let names = [Some(""), Some(name).filter(|name| !name.is_empty())];
        self.layers().flat_map(move |layer| {
            names.into_iter().flatten().map(|name| run(&layer.looked_up, |done| done.objects.name.as_str().cmp(name)))
        })
    }
}

/// The items of a sorted slice for which `order` gives `Equal`.
fn run<T>(sorted: &[T], order: impl Fn(&T) -> Ordering) -> &[T] {
    let (_, rest) = sorted.split_at(sorted.partition_point(|item| order(item).is_lt()));
    rest.split_at(rest.partition_point(|item| order(item).is_eq())).0
}

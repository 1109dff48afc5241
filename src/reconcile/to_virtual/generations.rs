//! `observedGeneration`. Each cluster counts an object's generations for itself, so the host's number means nothing to
//! the tenant. What carries over is whether the status is about the latest spec.

use std::cell::OnceCell;

use super::WayBack;
use crate::{
    context::Need,
    error::Result,
    object::{Map, Node},
    reconcile::to_host::{self, Sent},
};

pub const OBSERVED: &str = "observedGeneration";

/// The generations of a virtual object and its copy.
pub struct Generations<'b, 'a> {
    back: &'b WayBack<'a>,
    own: Option<i64>,
    on_host: Option<i64>,
    /// Takes a merge to find out, which an object in its first generation is spared.
    sent: OnceCell<Sent>,
}

impl<'b, 'a> Generations<'b, 'a> {
    pub fn of(back: &'b WayBack<'a>) -> Result<Self> {
        let [own, on_host] = [back.current, back.host].map(|side| side.view().integer("metadata.generation"));
        Ok(Self { back, own: own?.filter(|own| *own > 0), on_host: on_host?, sent: OnceCell::new() })
    }

    /// The tenant's number for what the host has `observed`, at a place where the virtual status has `before`.
    pub fn map(&self, observed: &Node<'a>, before: Option<&Node<'_>>) -> Node<'a> {
        // Some controllers start with 0 or -1, for "none yet".
        let Some(number) = number(observed).filter(|number| *number > 0) else { return observed.clone() };
        let Some(latest) = self.own else { return Node::Null };
        let before = before.and_then(self::number).filter(|before| (1..=latest).contains(before));
        let mapped = if latest == 1 {
            latest
        } else if !self.is_sent() {
            before.unwrap_or(latest).min(latest - 1)
        } else if self.on_host.is_none_or(|on_host| number >= on_host) {
            latest
        } else {
            before.unwrap_or(latest - 1)
        };
        if observed.as_text().is_some() { mapped.to_string().into() } else { mapped.into() }
    }

    fn is_sent(&self) -> bool {
        let WayBack { tenant, request, coverage, current, host, .. } = *self.back;
        matches!(self.sent.get_or_init(|| to_host::is_sent(tenant, request, coverage, current, host)), Sent::Yes)
    }

    /// What the caller must look up before the numbers hold.
    pub fn into_needs(self) -> Vec<Need> {
        if let Some(Sent::Needs(needs)) = self.sent.into_inner() { needs } else { Vec::new() }
    }
}

/// Argo Rollouts writes it as a string.
fn number(node: &Node<'_>) -> Option<i64> {
    match node {
        Node::Number(number) => number.as_i64(),
        other => other.as_text()?.parse().ok(),
    }
}

/// Whether `stored` is `status` as an API server keeps it that does not know the field.
pub fn is_same_but_for_them(stored: &Node<'_>, status: &Node<'_>) -> bool {
    match (stored.plain(), status.plain()) {
        (Node::Map(stored), Node::Map(status)) => {
            fn entries<'m, 'a>(map: &'m Map<'a>) -> impl Iterator<Item = (&'m str, &'m Node<'a>)> + Clone {
                map.iter().map(|(key, value)| (&**key, value)).filter(|(_, value)| !value.is_null())
            }
            let known = entries(status).filter(|(key, _)| *key != OBSERVED);
            entries(stored).count() == known.clone().count()
                && entries(stored).zip(known).all(|(a, b)| a.0 == b.0 && is_same_but_for_them(a.1, b.1))
        }
        (Node::List(stored), Node::List(status)) => {
            stored.len() == status.len() && stored.iter().zip(status).all(|(a, b)| is_same_but_for_them(a, b))
        }
        (stored, status) => stored == status,
    }
}

//! Whose required anti-affinity matches whom. Replicas share their terms, so each distinct term is tried once.

use foldhash::HashMap;

use super::{Fleet, Pod, reader::MATCH};
use crate::{
    error::Result,
    scheduling::{Caller, affinity::Term},
};

/// A term, and the bound pods that have it.
#[derive(Debug)]
pub struct Repulsion {
    pub holders: Vec<usize>,
    /// A holder's position in the snapshot, and the term's among its own.
    term: (usize, usize),
}

impl<'a> Fleet<'a> {
    /// The terms that match `pod`, each with its position.
    pub fn repulsions_of<'s>(&'s self, pod: &'s Pod<'_>) -> impl Iterator<Item = (usize, &'s Term<'a>, &'s Repulsion)> {
        pod.repulsions.iter().filter_map(|&position| {
            let repulsion = self.repulsions.get(position)?;
            let (resident, term) = repulsion.term;
            Some((position, self.snapshot.pods.get(resident)?.anti_affinity.get(term)?, repulsion))
        })
    }

    pub(super) fn link_repulsions(&mut self, caller: Caller<'_>) -> Result<()> {
        let (mut known, mut repulsions, mut targets) = (HashMap::default(), Vec::new(), Vec::new());
        for (position, pod) in self.pods.iter().enumerate() {
            let Some(resident) = pod.resident else { continue };
            let terms = self.snapshot.pods.get(resident).map_or(&[][..], |resident| &resident.anti_affinity);
            for (index, term) in terms.iter().enumerate() {
                let stays_home = term.namespaces.is_empty() && term.namespace_selector.is_none();
                let number = *known.entry((term, stays_home.then_some(&pod.namespace))).or_insert(repulsions.len());
                if number == repulsions.len() {
                    caller.is_waiting()?;
                    repulsions.push(Repulsion { holders: Vec::new(), term: (resident, index) });
                    let mut matched = self.candidates_of(term, &pod.namespace);
                    caller.allowance.spend(matched.len().saturating_mul(MATCH + term.price()), "host")?;
                    matched.retain(|&other| {
                        self.pods.get(other).is_some_and(|other| {
                            term.selects(&other.labels) && self.snapshot.reaches(term, &pod.namespace, &other.namespace)
                        })
                    });
                    targets.push(matched);
                }
                if let Some(repulsion) = repulsions.get_mut(number) {
                    repulsion.holders.push(position);
                }
            }
        }
        for (number, matched) in targets.into_iter().enumerate() {
            for position in matched {
                if let Some(pod) = self.pods.get_mut(position) {
                    pod.repulsions.push(number);
                }
            }
        }
        self.repulsions = repulsions;
        Ok(())
    }
}

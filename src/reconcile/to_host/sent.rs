//! Whether a copy has all that the tenant last wrote.

use super::Update;
use crate::{
    context::Need,
    error::Result,
    kinds::Coverage,
    object::{Map, Node, Object},
    reconcile::Request,
    rules::Tenant,
    translate::{self, Pass, Purpose, Translation},
};

/// How a copy stands to its object, metadata and status aside.
pub enum Sent {
    Yes,
    /// An edit is on its way, or cannot be carried out.
    No,
    /// It seems not, but these could explain the difference.
    Needs(Vec<Need>),
}

/// Finds out by the merge that the other direction would make, so nothing more is stored, and no write is spent on it.
pub fn is_sent<'a>(
    tenant: &'a Tenant,
    request: &'a Request<'a>,
    coverage: Coverage<'a>,
    source: &'a Object<'a>,
    copy: &'a Object<'a>,
) -> Sent {
    let rehearse = || -> Result<Sent> {
        let pass = Pass::new(tenant, coverage, source, Purpose::Update(copy), request.related, request.cluster);
        let Translation { copy: wanted, notes } = translate::translate(pass)?;
        let update = Update::new(tenant, coverage.kind, request.cluster, source, Some(copy), notes);
        let answer = update.merge_into(&wanted, copy)?;
        let is_same = answer.object.is_some_and(|merged| content(&merged).eq(content(&copy.tree)))
            && answer.findings.iter().all(|finding| finding.code != "immutable-field");
        Ok(match answer.needs {
            _ if is_same => Sent::Yes,
            needs if needs.is_empty() || request.related.failure().is_some() => Sent::No,
            needs => Sent::Needs(needs),
        })
    };
    // What is refused is not sent. The other direction says why.
    rehearse().unwrap_or(Sent::No)
}

/// What a generation counts.
fn content<'n, 'a>(object: &'n Node<'a>) -> impl Iterator<Item = (&'n str, &'n Node<'a>)> {
    let fields = object.as_map().into_iter().flat_map(Map::iter).map(|(key, value)| (&**key, value));
    fields.filter(|(key, value)| !matches!(*key, "metadata" | "status") && !value.is_null())
}

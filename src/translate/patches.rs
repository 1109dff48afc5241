//! The operator's free edits.

use super::Pass;
use crate::{
    error::{Error, Reason, Result},
    object::{Edit, Node},
    rules::{Expression, Patch, PatchAction, ResourceRule},
};

/// Applies the patches of `rule` in order.
pub fn apply<'a>(pass: &mut Pass<'a>, root: &mut Edit<'_, 'a>, rule: &'a ResourceRule) -> Result<()> {
    for (index, Patch { path, action }) in rule.patches.iter().enumerate() {
        let name = format!("resources[{}].patches[{index}]", rule.kind);
        pass.rule(&name, root, |pass, root| {
            match action {
                PatchAction::Set(value) => root.set(path.as_str(), value),
                PatchAction::Default(value) => root.ensure(path.as_str(), |place| {
                    if place.node().is_null() {
                        place.replace(value);
                    }
                    Ok(())
                }),
                PatchAction::Remove => root.remove(path.as_str()).map(drop),
                PatchAction::Expression(expression) => evaluate(pass, root, path.as_str(), expression),
            }?;
            // The tenant's own were checked on the way in, so a fault here is the patch's.
            root.view().string_map("metadata.labels")?;
            root.view().string_map("metadata.annotations").map(drop)
        })
        .map_err(|error| {
            Error::new(Reason::RuleFailed, error.field(), format!("the rule {name} failed: {}", error.message()))
        })?;
    }
    Ok(())
}

fn evaluate<'a>(pass: &Pass<'a>, root: &mut Edit<'_, 'a>, path: &str, expression: &Expression) -> Result<()> {
    let mut values = Vec::new();
    root.each(path, |place| {
        values.push(place.node().clone());
        Ok(())
    })?;
    if values.is_empty() {
        return Ok(());
    }
    let results = expression.evaluate(&values, &pass.source.tree, &pass.tenant.id);
    let results = results.map_err(|message| root.view().invalid(path, message))?;
    let removes = results.iter().any(Node::is_null);
    let mut results = results.into_iter();
    root.each(path, |place| {
        place.replace(results.next());
        Ok(())
    })?;
    if removes { root.remove_nulls(path) } else { Ok(()) }
}

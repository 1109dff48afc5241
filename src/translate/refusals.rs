//! The rules' `refuse` and `allow`, held against the object as the tenant wrote it.

use super::Pass;
use crate::{
    error::{Error, Reason, Result},
    object::{Map, Node, Step},
    rules::{Expression, Refusal, ResourceRule},
};

/// Each value is copied for the interpreter, and its field is spelt out.
const PRICE_OF_A_CONDITION: usize = 8 << 10;

/// A value that a refusal is about, and its field.
type Suspect<'a> = (Node<'a>, String);

/// Fails for the first field that a refusal holds for and no exception does.
pub fn check(pass: &Pass<'_>, rule: &ResourceRule) -> Result<()> {
    for refusal in &rule.refuse {
        let exceptions = || rule.allow.iter().filter(|exception| exception.name == refusal.name);
        if exceptions().any(|exception| exception.when.is_none()) {
            continue;
        }
        let mut suspects = find(pass, refusal)?;
        match &refusal.when {
            Some(condition) => suspects = those_where(pass, refusal, suspects, condition, true)?,
            None => suspects.retain(|(value, _)| says_something(value)),
        }
        for condition in exceptions().filter_map(|exception| exception.when.as_ref()) {
            suspects = those_where(pass, refusal, suspects, condition, false)?;
        }
        if let Some((_, field)) = suspects.first() {
            let message = format!("{}, or ask the operator to allow {}", refusal.reason, refusal.name);
            return Err(Error::new(Reason::ReferenceNotPermitted, field, message));
        }
    }
    Ok(())
}

fn find<'a>(pass: &Pass<'a>, refusal: &Refusal) -> Result<Vec<Suspect<'a>>> {
    let mut suspects = Vec::new();
    for path in &refusal.paths {
        pass.source.edit(&mut pass.source.tree.lend()).each(path.as_str(), |place| {
            let view = place.view();
            if refusal.keys.is_empty() {
                pass.spend(PRICE_OF_A_CONDITION, view.trail())?;
                suspects.push((place.node().clone(), view.trail().to_string()));
                return Ok(());
            }
            for key in view.map("")?.into_iter().flat_map(Map::keys).filter(|key| refusal.keys.contains(key)) {
                pass.spend(PRICE_OF_A_CONDITION, view.trail())?;
                suspects.push((key.to_owned().into(), view.trail().step(Step::Key(key)).to_string()));
            }
            Ok(())
        })?;
    }
    Ok(suspects)
}

/// An empty map does: it is how many definitions choose one of several ways.
fn says_something(value: &Node<'_>) -> bool {
    match value.plain() {
        Node::Bool(flag) => *flag,
        Node::Text(text) => !text.is_empty(),
        Node::List(items) => !items.is_empty(),
        _ => true,
    }
}

fn those_where<'a>(
    pass: &Pass<'a>,
    refusal: &Refusal,
    suspects: Vec<Suspect<'a>>,
    condition: &Expression,
    wanted: bool,
) -> Result<Vec<Suspect<'a>>> {
    let (values, fields): (Vec<_>, Vec<_>) = suspects.into_iter().unzip();
    let verdicts = condition.holds(&values, &pass.source.tree, pass.tenant).map_err(|reason| {
        let field = fields.first().map_or("", String::as_str);
        Error::new(Reason::RuleFailed, field, format!("a condition of the refusal {} failed: {reason}", refusal.name))
    })?;
    let judged = values.into_iter().zip(fields).zip(verdicts);
    Ok(judged.filter(|(_, verdict)| *verdict == wanted).map(|(suspect, _)| suspect).collect())
}

//! Parses an expression, refuses the names that it could never resolve, and meters its loops.

use std::{sync::Arc, thread};

use cel::{
    Context, ExecutionError, Value,
    common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue},
};

use super::{ENVIRONMENT, loops};
use crate::rules::syntax::{Verdict, suggest};

const MAX_SOURCE_BYTES: usize = 4096;
/// The interpreter recurses, on a thread's ordinary stack.
const MAX_NESTING: u16 = 20;
/// The parser's frames are too large for an ordinary stack.
const PARSER_STACK_BYTES: usize = 64 << 20;
const VARIABLES: [&str; 3] = ["value", "object", "tenant"];

#[derive(Debug)]
pub(super) struct Program {
    pub source: String,
    pub tree: IdedExpr,
    /// Converting the whole object costs more than most expressions do.
    pub reads_object: bool,
}

impl Program {
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(format!("the expression is past the limit of {MAX_SOURCE_BYTES} bytes; split it into patches"));
        }
        thread::scope(|scope| {
            let parser =
                thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, || Self::parse(source));
            parser.map_err(|error| error.to_string())?.join().unwrap_or_else(|_| Err("not CEL".into()))
        })
    }

    fn parse(source: &str) -> Result<Self, String> {
        let mut tree = ENVIRONMENT.parser().max_recursion_depth(MAX_NESTING).parse(source).map_err(|failure| {
            let first = failure.errors.first().map(|error| (error.pos.1.max(1), error.msg.replace('\n', " ")));
            first.map_or("not CEL".into(), |(column, reason)| format!("not CEL at its column {column}: {reason}"))
        })?;
        prepare(&mut tree, &VARIABLES, 0)?;
        let reads_object = ["object", ".object"].iter().any(|name| tree.references().has_variable(name));
        Ok(Self { source: source.to_owned(), tree, reads_object })
    }
}

fn prepare(tree: &mut IdedExpr, scope: &[&str], depth: u16) -> Verdict {
    let prepare = |tree: &mut IdedExpr, scope: &[&str]| prepare(tree, scope, depth + 1);
    match &mut tree.expr {
        _ if depth > MAX_NESTING => Err(format!("the expression is nested past {MAX_NESTING} levels; split it")),
        Expr::Ident(name) if !scope.contains(&name.as_str()) && is_undeclared(Expr::Ident(name.clone())) => {
            Err(format!("there is no variable {name:?}; {}", suggest(name, &VARIABLES)))
        }
        Expr::Select(select) => prepare(&mut select.operand, scope),
        Expr::List(list) => list.elements.iter_mut().try_for_each(|element| prepare(element, scope)),
        Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
            EntryExpr::MapEntry(entry) => prepare(&mut entry.key, scope).and(prepare(&mut entry.value, scope)),
            EntryExpr::StructField(field) => prepare(&mut field.value, scope),
        }),
        Expr::Struct(message) => Err(format!("there is no type {}; write a map, like {{'a': 1}}", message.type_name)),
        Expr::Call(call) => prepare_call(call, scope, depth + 1),
        Expr::Comprehension(each) => {
            prepare(&mut each.iter_range, scope)?;
            let bound = [Some(&each.iter_var), each.iter_var2.as_ref(), Some(&each.accu_var)];
            let scope: Vec<_> = scope.iter().copied().chain(bound.into_iter().flatten().map(String::as_str)).collect();
            for part in [&mut each.accu_init, &mut each.loop_cond, &mut each.loop_step, &mut each.result] {
                prepare(part, &scope)?;
            }
            let args = vec![std::mem::take(&mut each.iter_range)];
            each.iter_range.expr = Expr::Call(CallExpr { func_name: loops::FUNCTION.into(), target: None, args });
            Ok(())
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Ok(()),
    }
}

fn prepare_call(call: &mut CallExpr, scope: &[&str], depth: u16) -> Verdict {
    let null = || unnumbered(Expr::Literal(LiteralValue::Null));
    let lacks = |target: Option<Box<IdedExpr>>| {
        let args = call.args.iter().map(|_| null()).collect();
        is_undeclared(Expr::Call(CallExpr { func_name: call.func_name.clone(), target, args }))
    };
    // In `strings.quote(x)` the target is part of the function's name.
    let is_qualified =
        call.target.as_ref().is_some_and(|target| matches!(target.expr, Expr::Ident(_))) && !lacks(call.target.clone());
    let is_operator = !call.func_name.starts_with(|c: char| c.is_ascii_alphabetic());
    if !is_operator && !is_qualified && lacks(call.target.as_ref().map(|_| null().into())) {
        return Err(format!("there is no function {}()", call.func_name));
    }
    let target = call.target.as_deref_mut().filter(|_| !is_qualified);
    target.into_iter().chain(&mut call.args).try_for_each(|operand| prepare(operand, scope, depth))
}

/// The interpreter has no list of its names to read, so this asks it.
fn is_undeclared(probe: Expr) -> bool {
    let outcome = Value::resolve(&unnumbered(probe), &Context::with_env(Arc::clone(&ENVIRONMENT)));
    matches!(outcome, Err(ExecutionError::UndeclaredReference(_)))
}

fn unnumbered(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

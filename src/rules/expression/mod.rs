//! CEL expressions of patches and refusals.
//!
//! The operator writes them, but a tenant writes what they read. So their work is metered, and errors quote no value.

mod compile;
mod loops;
#[cfg(test)]
mod tests;
mod values;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    str::FromStr,
    sync::{Arc, LazyLock},
};

use cel::{Context, Env, ExecutionError, Value};
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};

use self::{compile::Program, loops::Fuel};
use super::Tenant;
use crate::{
    object::{MAX_OBJECT_BYTES, Node, node},
    tenant::TenantId,
};

/// CEL's standard functions and its string extension.
static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    // Fails only for a name that is taken, and a test calls these functions.
    let _ = environment.add_extension(cel::extensions::strings);
    Arc::new(environment)
});

/// What loading has compiled, by source, so that every tenant and every entry that repeats it shares one program.
static PROGRAMS: LazyLock<Cache<String, Arc<Program>>> = LazyLock::new(|| Cache::new(4096));

/// A compiled expression.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression(Arc<Program>);

impl Expression {
    /// Evaluates it once for each of `values`, with the same `object`. The error is for people, and quotes no value.
    pub fn evaluate(
        &self,
        values: &[Node<'_>],
        object: &Node<'_>,
        tenant: &TenantId,
    ) -> Result<Vec<Node<'static>>, String> {
        self.guarded(values, object, &node!({"name": tenant.name(), "namespace": tenant.namespace()}))
    }

    /// The same for a condition, which also sees the tenant's rules for pods.
    pub fn holds(&self, values: &[Node<'_>], object: &Node<'_>, tenant: &Tenant) -> Result<Vec<bool>, String> {
        let pods = (!values.is_empty() && self.0.source.contains("pods")).then_some(&tenant.rules.pods);
        let pods = serde_json::to_value(pods).map_err(|error| error.to_string())?;
        let tenant = node!({"name": tenant.id.name(), "namespace": tenant.id.namespace(), "pods": &pods});
        let verdict = |result| if let Node::Bool(flag) = result { Ok(flag) } else { Err("it gives no boolean".into()) };
        self.guarded(values, object, &tenant)?.into_iter().map(verdict).collect()
    }

    fn guarded(&self, values: &[Node<'_>], object: &Node<'_>, tenant: &Node<'_>) -> Result<Vec<Node<'static>>, String> {
        if values.is_empty() {
            return Ok(Vec::new());
        }
        catch_unwind(AssertUnwindSafe(|| self.run(values, object, tenant)))
            .unwrap_or_else(|_| Err("the CEL interpreter failed on this value".into()))
    }

    fn run(&self, values: &[Node<'_>], object: &Node<'_>, tenant: &Node<'_>) -> Result<Vec<Node<'static>>, String> {
        let object = if self.0.reads_object { object } else { &Node::Null };
        let fuel = Fuel::for_input(values::size(object) + values.iter().map(values::size).max().unwrap_or_default());
        let mut context = Context::with_env(Arc::clone(&ENVIRONMENT));
        let meter = fuel.clone();
        (context.add_function(loops::FUNCTION, move |range: Value| meter.range(range)))
            .map_err(|error| error.to_string())?;
        context.add_variable_from_value("tenant", values::to_cel(tenant));
        context.add_variable_from_value("object", values::to_cel(object));
        let mut room = MAX_OBJECT_BYTES;
        let evaluate = |value: &Node<'_>| {
            context.add_variable_from_value("value", values::to_cel(value));
            let result = Value::resolve(&self.0.tree, &context);
            if !fuel.burn(1) {
                return Err("it takes too many steps for an object of this size".into());
            }
            values::from_cel(&result.map_err(|error| self.describe(&error))?, &mut room, 0)
        };
        values.iter().map(evaluate).collect()
    }

    fn describe(&self, error: &ExecutionError) -> String {
        match error {
            ExecutionError::NoSuchKey(key) if self.0.source.contains(key.as_str()) => {
                format!("there is no key {key:?}; test for it with has()")
            }
            ExecutionError::NoSuchKey(_) => "a key that it looks up is absent; test for it with `in`".into(),
            ExecutionError::NoSuchOverload(_) | ExecutionError::UnexpectedType { .. } => error.to_string(),
            ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
                format!("cannot {operator} {} and {}", left.type_of(), right.type_of())
            }
            ExecutionError::FunctionError { function, .. } => format!("{function}() cannot take this value"),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "it divides by zero".into(),
            ExecutionError::Overflow(..) => "a number overflows".into(),
            ExecutionError::IndexOutOfBounds(_) => "an index is out of bounds".into(),
            _ => "a value has a type that it cannot take".into(),
        }
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        PROGRAMS.get_or_insert_with(source, || Program::compile(source).map(Arc::new)).map(Self)
    }
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        source.parse()
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.0.source.clone()
    }
}

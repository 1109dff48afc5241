//! What the interpreter's loops lack: a limit on their steps, and an order for a map's keys.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use cel::{ExecutionError, Value};

/// Compiling passes what every loop runs over through this function. No source can spell it.
pub(super) const FUNCTION: &str = "@range";

const MAX_STEPS: usize = 100_000;
/// One step can copy all that the expression sees, so a large input gets fewer of them.
const MAX_STEPS_TIMES_BYTES: usize = 256 << 20;

/// The steps that are left.
#[derive(Clone)]
pub(super) struct Fuel(Arc<AtomicUsize>);

impl Fuel {
    pub fn for_input(bytes: usize) -> Self {
        Self(Arc::new(MAX_STEPS.min(MAX_STEPS_TIMES_BYTES / bytes.max(1)).into()))
    }

    /// Takes steps, and tells whether any is left. After a `false` none ever is, whatever `||` made of the error.
    pub fn burn(&self, steps: usize) -> bool {
        let left = self.0.load(Relaxed).saturating_sub(steps);
        self.0.store(left, Relaxed);
        left > 0
    }

    /// Pays for a loop. A map's keys are sorted, since the same request must give the same answer.
    pub fn range(&self, range: Value) -> Result<Value, ExecutionError> {
        let items = match range {
            Value::List(items) => items,
            Value::Map(entries) => {
                let mut keys: Vec<_> = entries.map.keys().collect();
                keys.sort_unstable();
                Arc::new(keys.into_iter().map(Value::from).collect())
            }
            other => return Ok(other),
        };
        if self.burn(items.len()) { Ok(Value::List(items)) } else { Err(ExecutionError::function_error(FUNCTION, "")) }
    }
}

//! A budget's `minAvailable` or `maxUnavailable`.

use super::count;
use crate::{
    error::Result,
    object::{Node, View},
};

/// What a budget asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Unset,
    MinCount(i32),
    MinPercent(u8),
    MaxCount(i32),
    MaxPercent(u8),
}

enum Amount {
    Count(i32),
    Percent(u8),
}

impl Policy {
    /// Refuses what an API server refuses.
    pub fn read(pdb: &View<'_, '_>) -> Result<Self> {
        Ok(match (Amount::read(pdb, "spec.minAvailable")?, Amount::read(pdb, "spec.maxUnavailable")?) {
            (None, None) => Self::Unset,
            (Some(Amount::Count(pods)), None) => Self::MinCount(pods),
            (Some(Amount::Percent(percent)), None) => Self::MinPercent(percent),
            (None, Some(Amount::Count(pods))) => Self::MaxCount(pods),
            (None, Some(Amount::Percent(percent))) => Self::MaxPercent(percent),
            (Some(_), Some(_)) => {
                return Err(pdb.invalid("spec.maxUnavailable", "cannot be set together with minAvailable; keep one"));
            }
        })
    }

    /// How many of `expected` pods must stay ready. Both kinds of percentage round up.
    pub fn desired_healthy(self, expected: i32) -> i32 {
        let share = |percent: u8| count((u64::from(expected.unsigned_abs()) * u64::from(percent)).div_ceil(100));
        match self {
            Self::Unset => 0,
            Self::MinCount(pods) => pods,
            Self::MinPercent(percent) => share(percent),
            Self::MaxCount(pods) => (expected - pods).max(0),
            Self::MaxPercent(percent) => expected - share(percent),
        }
    }
}

impl Amount {
    fn read(pdb: &View<'_, '_>, path: &str) -> Result<Option<Self>> {
        let amount = match pdb.get(path)? {
            None => return Ok(None),
            Some(Node::Number(number)) => number.as_u64().and_then(|pods| i32::try_from(pods).ok()).map(Self::Count),
            Some(Node::Text(text)) => text
                .strip_suffix('%')
                .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
                .and_then(|digits| digits.parse().ok())
                .filter(|&percent| percent <= 100)
                .map(Self::Percent),
            Some(_) => None,
        };
        let message =
            r#"must be a whole number from 0 to 2147483647, without quotes, or a percentage from "0%" to "100%""#;
        amount.map(Some).ok_or_else(|| pdb.invalid(path, message))
    }
}

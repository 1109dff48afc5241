//! Kubernetes quantities, in exact integers.

use std::{
    ops::{Add, Mul},
    str::FromStr,
};

use super::wire::{Keep, Read};
use crate::{
    error::Result,
    object::{Node, View},
};

/// With more digits than this, a number is past [`Quantity::MAX`] or has no effect but to round up.
const MOST_DIGITS: usize = 40;

/// An amount of a resource in thousandths, rounded up as an API server stores it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(u128);

impl Quantity {
    /// Kubernetes counts in 64-bit integers.
    const MAX: Self = Self(i64::MAX as u128 * 1000);

    /// One of what is counted whole.
    pub const ONE: Self = Self(1000);

    /// A negative amount is none.
    pub fn of_millis(millis: i64) -> Self {
        Self(millis.try_into().unwrap_or(0))
    }

    /// A negative amount is none.
    pub fn of_units(units: i64) -> Self {
        Self::of_millis(units) * 1000
    }

    /// Whether it is nothing.
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// How often it can be added to `used` without passing `most`.
    pub fn fits_between(self, used: Self, most: Self) -> u32 {
        most.0.saturating_sub(used.0).checked_div(self.0).and_then(|times| times.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// As people write an amount of this resource.
    pub fn shown(self, resource: &str) -> String {
        if !self.0.is_multiple_of(1000) {
            return format!("{}m", self.0);
        }
        let is_in_bytes =
            resource.ends_with("memory") || resource.ends_with("storage") || resource.contains("hugepages-");
        let (amount, units) = (self.0 / 1000, [(1 << 30, "Gi"), (1 << 20, "Mi"), (1 << 10, "Ki")]);
        let unit = units.into_iter().find(|&(size, _)| is_in_bytes && amount > 0 && amount.is_multiple_of(size));
        unit.map_or_else(|| amount.to_string(), |(size, suffix)| format!("{}{suffix}", amount / size))
    }

    /// In thousandths, as the scheduler counts CPU.
    pub fn millis(self) -> i64 {
        self.0.try_into().unwrap_or(i64::MAX)
    }

    /// Rounded up to a whole number, as the scheduler counts all else.
    pub fn units(self) -> i64 {
        self.0.div_ceil(1000).try_into().unwrap_or(i64::MAX)
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0).min(Self::MAX)
    }
}

impl Mul<u32> for Quantity {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0 * u128::from(times)).min(Self::MAX)
    }
}

/// The text is no quantity, or a negative one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NotAQuantity;

impl FromStr for Quantity {
    type Err = NotAQuantity;

    fn from_str(text: &str) -> Result<Self, NotAQuantity> {
        let text = text.trim_ascii();
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (factor, exponent) = scale_of(suffix).ok_or(NotAQuantity)?;
        let millis = scaled(whole, fraction, factor, i64::from(exponent) + 3);
        let has_digits = !(whole.is_empty() && fraction.is_empty());
        let is_negative = text.starts_with('-') && millis > 0;
        if has_digits && !is_negative { Ok(Self(millis).min(Self::MAX)) } else { Err(NotAQuantity) }
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A suffix as a factor and a power of ten.
fn scale_of(suffix: &str) -> Option<(u128, i32)> {
    Some(match suffix {
        "n" => (1, -9),
        "u" => (1, -6),
        "m" => (1, -3),
        "" => (1, 0),
        "k" => (1, 3),
        "M" => (1, 6),
        "G" => (1, 9),
        "T" => (1, 12),
        "P" => (1, 15),
        "E" => (1, 18),
        "Ki" => (1 << 10, 0),
        "Mi" => (1 << 20, 0),
        "Gi" => (1 << 30, 0),
        "Ti" => (1 << 40, 0),
        "Pi" => (1 << 50, 0),
        "Ei" => (1 << 60, 0),
        _ => (1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
    })
}

/// `whole.fraction × 10^exponent × factor`, rounded up. Long multiplication keeps it exact for any number of digits.
fn scaled(whole: &str, fraction: &str, factor: u128, exponent: i64) -> u128 {
    if let ("", Ok(number), Ok(exponent @ ..=18)) = (fraction, whole.parse::<u64>(), u32::try_from(exponent)) {
        return (u128::from(number) * factor).saturating_mul(10_u64.pow(exponent).into());
    }
    let digits = whole.bytes().chain(fraction.bytes()).map(|digit| u128::from(digit - b'0'));
    let zeros = |count: usize| std::iter::repeat_n(0, count.min(MOST_DIGITS));
    let length = whole.len() + fraction.len();
    let shift = usize::try_from(exponent.unsigned_abs()).unwrap_or(usize::MAX);
    let (before_point, zeros_after_point) = if exponent < 0 {
        (whole.len().saturating_sub(shift), shift.saturating_sub(whole.len()))
    } else {
        (whole.len().saturating_add(shift), 0)
    };

    let integer = digits.clone().take(before_point).chain(zeros(before_point.saturating_sub(length)));
    let integer = integer.fold(0_u128, |number, digit| number.saturating_mul(10).saturating_add(digit));
    let (mut carry, mut inexact) = (0, false);
    for digit in digits.rev().take(length.saturating_sub(before_point)).chain(zeros(zeros_after_point)) {
        let product = digit * factor + carry;
        (carry, inexact) = (product / 10, inexact || !product.is_multiple_of(10));
    }
    integer.saturating_mul(factor).saturating_add(carry + u128::from(inexact))
}

impl<'a> Read<'a> for Quantity {
    fn read<'n>(view: &View<'_, 'n>, _: &impl Keep<'n, 'a>) -> Result<Self> {
        let read = match view.node() {
            None => Ok(Self::default()),
            Some(Node::Text(text)) => text.parse(),
            // The shortest digits that give a float are the ones that were written.
            Some(Node::Number(number)) => number.to_string().parse(),
            Some(_) => Err(NotAQuantity),
        };
        read.map_err(|NotAQuantity| view.invalid("", "must be a quantity that is not negative, such as 250m, 2 or 1Gi"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::object::{Text, Trail};

    #[test]
    fn every_notation_is_exact_and_rounds_up() {
        for (text, millis) in [
            ("0", 0),
            ("-0", 0),
            ("+1", 1000),
            (" 250m ", 250),
            ("0.1", 100),
            (".5", 500),
            ("2.", 2000),
            ("1n", 1),
            ("1500u", 2),
            ("0.0010000000000000000000000000000000000000000000000001", 2),
            ("1k", 1_000_000),
            ("1.5Gi", 1_610_612_736_000),
            ("0.1Ki", 102_400),
            ("0.0000001Ki", 1),
            ("12e6", 12_000_000_000),
            ("12E-1", 1200),
            ("1E", 1_000_000_000_000_000_000_000),
            ("9007199254740993", 9_007_199_254_740_993_000),
            ("0e2000000000", 0),
            ("1e-2000000000", 1),
            ("1e2000000000", Quantity::MAX.0),
            ("8Ei", Quantity::MAX.0),
        ] {
            assert_eq!(text.parse(), Ok(Quantity(millis)), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in
            ["", "m", ".", "-1", "--0", "1K", "1gi", "1 Gi", "1GiB", "1e", "1e1.5", "1.2.3", "0x10", "１", "1,5"]
        {
            assert_eq!(text.parse::<Quantity>(), Err(NotAQuantity), "{text}");
        }
    }

    #[test]
    fn json_numbers_read_as_they_were_written() {
        let read = |json: &str| {
            let tree = Node::parse(json.as_bytes(), "").unwrap();
            Vec::<Quantity>::read(&View::new(&tree, Trail::root("")), &Text::Borrowed)
        };
        assert_eq!(read("[2, 0.1, 0.007, 1e3, 1e-9]").unwrap(), [2000, 100, 7, 1_000_000, 1].map(Quantity));
        assert_eq!(read("[1e300]").unwrap(), [Quantity::MAX]);
        assert_eq!(read("[0, -1]").unwrap_err().field(), "[1]");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn long_multiplication_agrees_with_division(whole in 0..1000_u128, nanos in 0..1_000_000_000_u128, power in 0..5_usize) {
            let text = format!("{whole}.{nanos:09}{}", ["", "Ki", "Mi", "Gi", "Ti"][power]);
            let millis = ((whole * 1_000_000_000 + nanos) << (10 * power)).div_ceil(1_000_000);
            prop_assert_eq!(text.parse(), Ok(Quantity(millis)));
        }
    }
}

//! Resource quantities.
#![no_main]

use vtranslate::internals::scheduling::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(quantity) = text.parse::<Quantity>() else { return };
    assert!((0..=quantity.millis()).contains(&quantity.units()));
    if quantity.millis() < i64::MAX {
        assert_eq!(format!("{}m", quantity.millis()).parse(), Ok(quantity));
    }
    // Without a binary suffix, Rust's own parser gives a second opinion, up to a float's precision.
    if let Ok(float) = text.trim().parse::<f64>()
        && float < 1e12
    {
        assert!((quantity.millis() as f64 - float * 1000.0).abs() < 1.5);
    }
});

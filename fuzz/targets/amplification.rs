//! Small requests that cause large work. Input: any bytes, which choose a valid request and where it grows.
//!
//! The limits are those of the product, so this target needs a plain release build. `scripts/fuzz` makes one.
#![no_main]

#[path = "amplification/calls.rs"]
mod calls;
#[path = "amplification/growth.rs"]
mod growth;
#[path = "amplification/samples.rs"]
mod samples;

use std::{fs, time::Duration};

use calls::{Encoded, Shape};
use fastrand::Rng;
use growth::Growth;
use samples::{SAMPLES, Sample};
use serde_json::Value;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MAX_REQUEST_BYTES: usize = 100_000;
const MAX_CPU: Duration = Duration::from_millis(100);
const MAX_RESIDENT_KIB: u64 = 96 << 10;
/// More than a request takes whose work is linear, so a closer look is worth its time.
const SUSPICIOUS_CPU: Duration = Duration::from_millis(8);

/// A way to make one request.
#[derive(Debug, Clone)]
struct Recipe {
    sample: &'static Sample,
    shape: Shape,
    growths: Vec<Growth>,
}

impl Recipe {
    fn choose(rng: &mut Rng) -> Self {
        let sample = rng.choice(&*SAMPLES).unwrap();
        let shape = Shape::choose(sample, rng);
        let (before, after) = (sample.objects.clone(), shape.request(sample, sample.objects.clone()));
        let growths = (0..rng.usize(1..=8)).map(|_| {
            let is_before_copy = rng.u8(..4) == 0;
            Growth::choose(if is_before_copy { &before } else { &after }, is_before_copy, rng)
        });
        Self { sample, shape, growths: growths.collect() }
    }

    /// The request, grown to just under the limit.
    fn encode(&self) -> Option<Encoded> {
        let mut bytes = MAX_REQUEST_BYTES * 9 / 10;
        for _ in 0..4 {
            let grow = |mut value: Value, is_before_copy| {
                for growth in self.growths.iter().filter(|growth| growth.is_before_copy == is_before_copy) {
                    growth.apply(&mut value, bytes / self.growths.len());
                }
                value
            };
            let objects = grow(self.sample.objects.clone(), true);
            let encoded =
                self.shape.encode(&self.sample.tenant, &grow(self.shape.request(self.sample, objects), false));
            if encoded.len() < MAX_REQUEST_BYTES {
                return Some(encoded);
            }
            bytes = bytes * (MAX_REQUEST_BYTES * 9 / 10) / encoded.len();
        }
        None
    }

    /// The CPU time of the call. Panics past a limit.
    fn cost(&self) -> Duration {
        let Some(request) = self.encode() else { return Duration::ZERO };
        let call = || {
            let start = thread_cpu();
            request.call(&self.sample.tenant);
            thread_cpu() - start
        };
        // A busy machine can slow one call down, so a slow one is confirmed.
        let cpu = Some(call()).filter(|cpu| *cpu < MAX_CPU).unwrap_or_else(call);
        let (bytes, resident) = (request.len(), peak_resident_kib());
        assert!(
            cpu < MAX_CPU && resident < MAX_RESIDENT_KIB,
            "{bytes} bytes took {cpu:?} and {resident} KiB: {self:?}"
        );
        cpu
    }

    /// With one growth less, which leaves more room to the others.
    fn narrowed(&self) -> impl Iterator<Item = Self> {
        (0..self.growths.len()).filter(|_| self.growths.len() > 1).map(|index| {
            let mut narrowed = self.clone();
            narrowed.growths.remove(index);
            narrowed
        })
    }
}

fn thread_cpu() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap()
}

fn peak_resident_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut recipe = Recipe::choose(&mut Rng::with_seed(xxhash_rust::xxh3::xxh3_64(data)));
    let mut cpu = recipe.cost();
    // Two lists are seldom hit alone, so many grow at once, and those that add nothing are then dropped.
    while cpu > SUSPICIOUS_CPU {
        let costlier = recipe.narrowed().map(|each| (each.cost(), each)).find(|(cost, _)| *cost > cpu);
        let Some(costlier) = costlier else { break };
        (cpu, recipe) = costlier;
    }
});

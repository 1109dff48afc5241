//! Small requests that cause large work. Each seed chooses a valid request, and where it grows.
//!
//! Usage: `amplification SECONDS FIRST_SEED`. The limits are those of the product, so this needs a plain release build,
//! which `scripts/fuzz` makes. It does without libFuzzer, whose hook on `memcmp` can double a call's time.

#[path = "amplification/calls.rs"]
mod calls;
#[path = "amplification/growth.rs"]
mod growth;
#[path = "amplification/samples.rs"]
mod samples;

use std::{
    panic,
    time::{Duration, Instant},
};

use calls::{Encoded, Shape};
use fastrand::Rng;
use growth::Growth;
use peak_alloc::PeakAlloc;
use samples::{SAMPLES, Sample};
use serde_json::Value;

/// The process's own size would count the samples, and all that it takes to make a request.
#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const MAX_REQUEST_BYTES: usize = 100_000;
const MAX_CPU: Duration = Duration::from_millis(100);
/// A server may reach 96 MiB, and has less than 32 when it is idle.
const MAX_HEAP_BYTES: usize = 64 << 20;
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
        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        // A busy machine can slow one call down, so a slow one is confirmed.
        let cpu = Some(call()).filter(|cpu| *cpu < MAX_CPU).unwrap_or_else(call);
        let (bytes, heap) = (request.len(), HEAP.peak_usage().saturating_sub(before));
        assert!(cpu < MAX_CPU && heap < MAX_HEAP_BYTES, "{bytes} bytes took {cpu:?} and {heap} bytes: {self:?}");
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

/// Returns the CPU time of the costliest request that `seed` leads to, and its recipe.
fn search(seed: u64) -> (Duration, Recipe) {
    let mut recipe = Recipe::choose(&mut Rng::with_seed(seed));
    let mut cpu = recipe.cost();
    // Two lists are seldom hit alone, so many grow at once, and those that add nothing are then dropped.
    while cpu > SUSPICIOUS_CPU {
        let costlier = recipe.narrowed().map(|each| (each.cost(), each)).find(|(cost, _)| *cost > cpu);
        let Some(costlier) = costlier else { break };
        (cpu, recipe) = costlier;
    }
    (cpu, recipe)
}

fn main() {
    let arguments: Vec<u64> = std::env::args().skip(1).map(|number| number.parse().unwrap()).collect();
    let [seconds, first] = arguments[..] else { panic!("usage: amplification SECONDS FIRST_SEED") };
    let (started, mut longest) = (Instant::now(), Duration::ZERO);
    for seed in first.. {
        let (cpu, recipe) =
            panic::catch_unwind(|| search(seed)).unwrap_or_else(|_| panic!("repeat it with SEED={seed}"));
        if cpu > longest {
            longest = cpu;
            println!("seed {seed} took {cpu:?}: {recipe:?}");
        }
        if started.elapsed().as_secs() >= seconds {
            return println!("seeds {first} to {seed} took {longest:?} at most");
        }
    }
}

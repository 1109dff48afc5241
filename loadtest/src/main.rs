//! The load test. `docs/performance.md` says how to run it, and what it found.
//!
//! A [`parts`] module asks one question. It sends [`workloads`] to [`servers`] with the loops in [`drive`], and its
//! figures become the [`report`].
#![expect(clippy::cast_precision_loss, reason = "counts of calls and bytes are far below 2^52")]

mod client;
mod drive;
mod echo;
mod options;
mod parts;
mod proto;
mod report;
mod sample;
mod servers;
mod workloads;

use std::{fs, net::SocketAddr};

use anyhow::{Context, Result, bail};
use clap::{Parser, Subcommand};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::{options::Options, report::Report, servers::Lab};

/// The server's allocator, so that the echo has it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures vtranslate under load, beside two baselines, and checks every answer
#[derive(Debug, Parser)]
#[command(args_override_self = true)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    helper: Option<Helper>,
}

#[derive(Debug, Subcommand)]
enum Helper {
    /// Serve the echo baseline
    #[command(hide = true)]
    Echo {
        #[arg(long)]
        listen: SocketAddr,
    },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    if let Some(Helper::Echo { listen }) = cli.helper {
        return tokio::runtime::Runtime::new()?.block_on(async { echo::serve(TcpListener::bind(listen).await?).await });
    }
    // One thread, which leaves the other cores to the servers.
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        // Dropping the run stops its servers.
        tokio::select! {
            outcome = run(cli.options) => outcome,
            _ = interrupt.recv() => bail!("interrupted"),
            _ = terminate.recv() => bail!("terminated"),
        }
    })
}

/// Fails on a wrong answer or a failed call, and never on a time.
async fn run(options: Options) -> Result<()> {
    let out = options.out.clone();
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}; change --out", out.display()))?;
    let mut report = Report::begin(&options)?;
    let lab = Lab::open(options).await;
    for part in lab.options.parts()? {
        eprintln!("{part:?}");
        part.run(&lab, &mut report).await.with_context(|| format!("the part {part:?} failed"))?;
        report.save(&out)?;
    }
    println!("{}", report.markdown());
    eprintln!("Every answer was right. The report is {}", out.join("report.html").display());
    Ok(())
}

#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use fleetdeck::sim;

#[derive(Parser)]
enum Command {
    Sim {
        #[arg(long)]
        dir: PathBuf,
        #[arg(long)]
        servers: Option<usize>,
        #[arg(long, default_value_t = 0)]
        latency: u64,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        #[arg(long)]
        still: bool,
        #[arg(long, default_value_t = 1.0)]
        speed: f64,
    },
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let Command::Sim { dir, servers, latency, seed, still, speed } = Command::parse();
    sim::start(&dir, &sim::Options { servers, latency: Duration::from_millis(latency), seed, still, speed }).await?;
    std::future::pending().await
}

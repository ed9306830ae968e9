//! `zentry sound`

use anyhow::{Result, bail};

use super::ExitStatus;
use super::output::Output;
use crate::config::Config;
use crate::effects::chime::Chime;
use crate::effects::sound;

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Play a chime, even if it is turned off, and name the route that it took
    Test {
        #[arg(default_value = "done")]
        chime: Chime,
    },
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(Verb::Test { chime }: Verb, output: Output) -> Result<()> {
    let outcome = sound::play(chime, &Config::load()?.sound).await;
    output.print(&outcome, || format!("The {} chime was {outcome}.", chime.name()))?;
    if outcome.route.is_none() {
        bail!(ExitStatus(1));
    }
    Ok(())
}

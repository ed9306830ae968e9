mod output;
mod replay;
use clap::Parser;
#[derive(Parser)]
struct Cli {
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    verb: Verb,
}
#[derive(clap::Subcommand)]
enum Verb {
    #[command(subcommand)]
    Rules(Rules),
}
#[derive(clap::Subcommand)]
enum Rules {
    Replay(replay::Args),
}
pub fn run() -> std::process::ExitCode {
    let Cli { json, verb: Verb::Rules(Rules::Replay(args)) } = Cli::parse();
    if let Err(e) = replay::run(args, output::Output { json }) {
        eprintln!("{e:#}");
        return 1.into();
    }
    0.into()
}

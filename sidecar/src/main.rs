mod cli;
mod files;
mod manifests;
mod paths;

fn main() -> std::process::ExitCode {
    cli::run()
}

//! The plugin as Zellij loads it. On any other target there is nothing to run.

#[cfg(target_os = "wasi")]
mod zellij;

#[cfg(target_os = "wasi")]
fn main() {
    std::panic::set_hook(Box::new(zellij_tile::shim::report_panic));
}

#[cfg(not(target_os = "wasi"))]
fn main() {
    eprintln!("This is a Zellij plugin: build it with scripts/build-plugin.");
    std::process::exit(1);
}

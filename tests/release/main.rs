//! The archive, and docs/install.md followed to the letter.

mod archive;
mod installers;
mod removal;

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use zentry_test_support::{Sandbox, checkout};

/// Packs this build into the sandbox's `shop`, where its commands run.
fn package(sandbox: &Sandbox) {
    let mut package = Command::new(checkout().join("scripts/package"));
    let output = package.args(["--binary", env!("CARGO_BIN_EXE_zentry"), "--out"]).arg(sandbox.path("shop")).output();
    assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
    // From here on `zentry` is the unpacked one, or nothing.
    fs::remove_file(sandbox.path("bin/zentry")).unwrap();
    symlink(sandbox.path(".local/bin/zentry"), sandbox.path("bin/zentry")).unwrap();
}

/// Runs the first block of commands under this heading, and returns what they print.
#[track_caller]
fn follow(sandbox: &Sandbox, heading: &str) -> String {
    let manual = fs::read_to_string(checkout().join("docs/install.md")).unwrap();
    let section = manual.split_once(&format!("# {heading}\n")).expect(heading).1;
    let commands = section.split("```").nth(1).and_then(|block| block.strip_prefix("sh\n")).unwrap();
    shell(sandbox, commands)
}

#[track_caller]
fn shell(sandbox: &Sandbox, commands: &str) -> String {
    let output = sandbox.command("bash").args(["-eo", "pipefail", "-c", commands]).output().unwrap();
    let [printed, complaint] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{commands}\n{printed}{complaint}");
    printed
}

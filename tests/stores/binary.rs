//! Runs the binary in a scratch home.

use std::process::{Command, Output};

use serde_json::Value;

use crate::scratch::Scratch;

/// With nothing in its environment but the home and `env`.
pub fn run(home: &Scratch, env: &[(&str, &str)], args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zentry"));
    command.env_clear().env("HOME", home.path("")).env("TZ", "UTC0").envs(env.iter().copied());
    command.args(args).output().unwrap()
}

pub fn json(home: &Scratch, env: &[(&str, &str)], args: &[&str]) -> Value {
    let output = run(home, env, &[args, &["--json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Standard output, then standard error.
pub fn text(home: &Scratch, args: &[&str]) -> String {
    let Output { stdout, stderr, .. } = run(home, &[], args);
    String::from_utf8([stdout, stderr].concat()).unwrap()
}

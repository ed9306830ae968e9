//! Runs the team example of the manual, as it is written there, on real agents.

use std::fs;

use crate::{Sandbox, checkout, real};

/// About 2 kB in many lines, with all that a shell or a terminal could take for its own.
fn brief(run: usize) -> String {
    let line = |number| format!("{number}. Check \"$HOME\" and `id`; naïve 模块 stays as it is in line {number}.");
    format!("Review {run}, please.\n\n{}\n\nThe end.", (1..=30).map(line).collect::<Vec<_>>().join("\n"))
}

pub fn run_example(mut sandbox: Sandbox, run: usize) -> Result<(), String> {
    let manual = fs::read_to_string(checkout().join("docs/scripting.md")).unwrap();
    let (example, brief) =
        (manual.split_once("```sh\n#!/bin/sh\n").unwrap().1.split_once("```").unwrap().0, brief(run));
    sandbox.script("team", example);
    sandbox.write("shop/brief.md", &brief);
    let (sandbox, _client) = real::start(&mut sandbox, &[]);
    let output = sandbox.command("team").arg("brief.md").output().unwrap();
    let check = |is_right: bool, what: &str| {
        is_right.then_some(()).ok_or_else(|| format!("{what}: {output:?}\n{:#?}", sandbox.agents()))
    };
    check(output.status.success() && brief.len() > 2000, "the script failed")?;
    let echo = format!(
        "Echo: {}",
        brief.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(60).collect::<String>()
    );
    for file in ["shop/first.md", "shop/second.md"] {
        check(sandbox.read(file).trim_end() == echo.trim_end(), &format!("{file} has {:?}", sandbox.read(file)))?;
    }
    check(
        real::calls(sandbox, |call| call["prompt"] == brief).len() == 2,
        "the model did not get the brief whole, twice",
    )?;
    check(
        sandbox.agents().iter().all(|agent| agent["tab_name"] == "team" && agent["watched"] == false),
        "the focus moved",
    )
}

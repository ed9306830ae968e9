//! `zentry explain`

use anyhow::Result;
use zentry_platform::clock;
use zentry_wire::request::Explain;
use zentry_wire::status::Explanation;
use zentry_wire::time::age;
use zentry_wire::{State, UNKNOWN};

use super::output::{Output, table};
use crate::client::{self, Sidecar};
use crate::details;

#[derive(Debug, clap::Args)]
pub struct Args {
    target: String,
}

pub fn run(Args { target }: Args, output: Output) -> Result<()> {
    let explanation: Explanation = Sidecar::connect()?.ask(&Explain { target, origin: client::origin() })?;
    output.print(&explanation, || render(&explanation))
}

fn render(
    Explanation { entry, identity, basis, rule, matched, title, witnesses, binding_evidence }: &Explanation,
) -> String {
    let now = clock::now();
    let known = |value: &Option<String>| value.clone().unwrap_or_else(|| UNKNOWN.into());
    let mut rows: Vec<[String; 2]> = vec![
        ["agent".into(), format!("{} ({identity})", known(&entry.agent))],
        ["state".into(), format!("{} for {}", entry.state.map_or(UNKNOWN, State::name), age(entry.since, now))],
        ["decided by".into(), known(basis)],
        ["detail".into(), known(&entry.detail)],
    ];
    rows.extend(details::details(entry).into_iter().map(<[String; 2]>::from));
    rows.push(["bound by".into(), known(binding_evidence)]);
    rows.extend(witnesses.iter().map(|witness| {
        let outlived = if witness.outlived { ", outlived by the screen" } else { "" };
        [witness.source.clone(), format!("says {} for {}{outlived}", witness.says, age(Some(witness.since), now))]
    }));
    rows.extend([["title".into(), title.clone()], ["screen rule".into(), known(rule)]]);
    let region = matched.iter().flat_map(|text| text.lines()).map(|line| format!("\n  │ {line}"));
    table(rows) + &region.collect::<String>()
}

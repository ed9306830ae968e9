//! `zentry usage`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::json;
use zentry_engine::text;
use zentry_engine::transcript::{Observation, Skipped, add, sum};
use zentry_platform::paths;
use zentry_stores::tally::{By, Row, Tally};
use zentry_stores::totals::{Faults, Scan};
use zentry_stores::{Store, Tail};
use zentry_wire::UNKNOWN;
use zentry_wire::status::Tokens;

use super::history;
use super::output::{Output, table};

const BAR_WIDTH: usize = 20;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What each row totals
    #[arg(long, value_enum, default_value = "day")]
    by: By,
    /// Only this agent's conversations
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only calls from the start of this local day: today, yesterday or YYYY-MM-DD
    #[arg(long, value_name = "DAY", value_parser = day)]
    since: Option<Date>,
    /// Read this one transcript, of any agent, and not the stores
    #[arg(long, value_name = "FILE", conflicts_with_all = ["by", "agent", "since"])]
    transcript: Option<PathBuf>,
    /// Keep reading the transcript, and print again when it changes
    #[arg(long, short, requires = "transcript")]
    follow: bool,
}

fn day(word: &str) -> Result<Date, String> {
    let today = jiff::Zoned::now().date();
    let day = match word.trim().to_lowercase().as_str() {
        "today" => Ok(today),
        "yesterday" => today.yesterday(),
        _ => word.parse(),
    };
    day.map_err(|_| "give today, yesterday or a date such as 2026-03-31".into())
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let catalog = history::catalog();
    if let Some(path) = &args.transcript {
        let tail = Tail::of_file(path, &catalog)?;
        return if args.follow { follow(tail, output) } else { print_observation(tail.finish()?, output) };
    }
    let zone = TimeZone::system();
    let start = args.since.map(|day| day.to_zoned(zone.clone())).transpose()?;
    let since = start.map_or(0, |start| start.timestamp().as_millisecond().max(0).unsigned_abs());
    let stores = Store::all(&catalog, args.agent.as_deref())?;
    let (mut tally, mut faults) = (Tally::new(args.by, zone, since), Faults::default());
    let (progress, mut scans) = (progress_bar()?, Vec::new());
    for store in &stores {
        let listing = history::transcripts(store, since);
        faults.warnings.extend(listing.warnings);
        scans.push(Scan::new(store, listing.conversations, &progress));
    }
    scans.into_iter().for_each(|scan| scan.run(&mut |conversation, call| tally.add(conversation, call), &mut faults));
    progress.finish_and_clear();
    let Faults { mut skipped, warnings } = faults;
    skipped.may_be_short |= !warnings.is_empty();
    history::warn(&warnings);
    warn_of(skipped);
    let (rows, total) = tally.finish();
    let value = json!({"by": args.by, "rows": rows, "total": total, "skipped": skipped, "warnings": warnings});
    output.print(&value, || {
        if rows.is_empty() { "No model calls found.".into() } else { as_table(args.by, &rows, &total) }
    })
}

/// It is drawn only on a terminal.
fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:20} {decimal_bytes} of {decimal_total_bytes}")?;
    Ok(ProgressBar::new(0).with_style(style))
}

fn warn_of(Skipped { invalid, too_long, unknown, may_be_short }: Skipped) {
    let counts = [(invalid, "invalid"), (too_long, "over 64 MiB"), (unknown, "of unknown type")];
    let counts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(n, why)| format!("{n} {why}")).collect();
    let lines = (!counts.is_empty()).then(|| format!("skipped lines: {}", counts.join(", ")));
    let parts: Vec<String> = lines.into_iter().chain(may_be_short.then(|| "the totals may be short".into())).collect();
    if !parts.is_empty() {
        eprintln!("zentry: {}", parts.join("; "));
    }
}

fn as_table(by: By, rows: &[Row], total: &Row) -> String {
    let (largest, home) = (rows.iter().map(|row| row.total_tokens).max().unwrap_or(0), paths::home());
    let name = |row: &Row| match (by, &row.key) {
        (By::Conversation, Some(id)) => {
            let title = text::one_line(row.title.as_ref().unwrap_or(id), 40);
            format!("{} {title}", row.agent.as_deref().unwrap_or(UNKNOWN))
        }
        (By::Project, Some(path)) => history::folder(path, &home),
        (_, key) => key.as_deref().unwrap_or(UNKNOWN).into(),
    };
    let cells = |name: String, row: &Row, bar: String| {
        let Tokens { input, output, cache_read, cache_write } = add(row.tokens, row.subagent_tokens);
        let [input, output, read, write, all] = [input, output, cache_read, cache_write, row.total_tokens].map(grouped);
        let cost = row.cost.map_or(UNKNOWN.into(), |cost| dollars(cost) + if row.cost_is_partial { "+" } else { "" });
        [name, input, output, read, write, all, cost, bar]
    };
    let heading = format!("{by:?}").to_uppercase();
    let mut lines =
        vec![[&heading, "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "TOTAL", "COST", ""].map(String::from)];
    lines.extend(rows.iter().map(|row| cells(name(row), row, bar(row.total_tokens, largest))));
    lines.push(cells("total".into(), total, String::new()));
    for figures in 1..=6 {
        let width = lines.iter().map(|line| line[figures].chars().count()).max().unwrap_or(0);
        lines.iter_mut().for_each(|line| line[figures] = format!("{:>width$}", line[figures]));
    }
    table(lines)
}

fn follow(mut tail: Tail, output: Output) -> Result<()> {
    let mut shown = None;
    loop {
        let observation = tail.poll()?;
        if shown.as_ref() != Some(&observation) {
            print_observation(observation.clone(), output)?;
            shown = Some(observation);
        }
        std::thread::sleep(FOLLOW_INTERVAL);
    }
}

fn print_observation(observation: Observation, output: Output) -> Result<()> {
    let Observation { usage, tool, workflow, skill, cost, skipped, failure, .. } = observation;
    warn_of(skipped);
    output.print(&usage, || {
        let percent = usage.context_percent.map(|percent| format!(" ({percent:.0}%)")).unwrap_or_default();
        let count = |field: fn(Tokens) -> u64| usage.tokens.map(field).map(grouped);
        let always = [
            ("model", usage.model.clone()),
            ("context", usage.context_tokens.map(|tokens| grouped(tokens) + &percent)),
            ("input", count(|tokens| tokens.input)),
            ("output", count(|tokens| tokens.output)),
            ("cache read", count(|tokens| tokens.cache_read)),
            ("cache write", count(|tokens| tokens.cache_write)),
        ];
        let failure = failure.map(|failure| failure.detail.unwrap_or(UNKNOWN.into()));
        let if_known = [
            ("cost", cost.map(dollars)),
            ("tool", tool),
            ("workflow", workflow),
            ("skill", skill),
            ("failed", failure),
        ];
        let subagents = usage.subagents.iter().flatten().map(|subagent| {
            let [kind, task] = [&subagent.kind, &subagent.description].map(|text| text.as_deref().unwrap_or(UNKNOWN));
            let tokens = subagent.tokens.map_or(UNKNOWN.into(), |tokens| grouped(sum(tokens)));
            let state = if subagent.done { "done" } else { "running" };
            ("subagent", Some(format!("{kind}: {task} ({state}, {tokens} tokens)")))
        });
        let facts =
            always.into_iter().chain(if_known.into_iter().filter(|(_, value)| value.is_some())).chain(subagents);
        table(facts.map(|(label, value)| [label.into(), value.unwrap_or(UNKNOWN.into())]))
    })
}

fn bar(part: u64, whole: u64) -> String {
    let eighths = (part.min(whole) as f64 / whole.max(1) as f64 * (BAR_WIDTH * 8) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

fn dollars(cost: f64) -> String {
    format!("${cost:.2}")
}

fn grouped(number: u64) -> String {
    HumanCount(number).to_string()
}

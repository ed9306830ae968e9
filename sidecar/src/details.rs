//! Everything about one entry, as labels and values, for the switcher and the command line.

use std::path::Path;

use zentry_platform::paths;
use zentry_wire::quota::window_name;
use zentry_wire::status::{Certainty, Subagent, Tokens, Usage};
use zentry_wire::{Entry, UNKNOWN};

pub fn context(usage: &Usage) -> Option<String> {
    let used = match usage.context_tokens? {
        tokens @ 1000.. => format!("{}k", (tokens + 500) / 1000),
        tokens => tokens.to_string(),
    };
    Some(usage.context_percent.map_or_else(|| used.clone(), |percent| format!("{used} ({percent:.0}%)")))
}

pub fn size(bytes: u64) -> String {
    match bytes as f64 / 1e6 {
        megabytes @ 999.5.. => format!("{:.1} GB", megabytes / 1000.0),
        megabytes => format!("{megabytes:.0} MB"),
    }
}

fn tokens(Tokens { input, output, cache_read, cache_write }: Tokens) -> String {
    format!("{input} in, {output} out, {cache_read} cache read, {cache_write} cache write")
}

fn subagent(Subagent { kind, description, done, tokens }: &Subagent) -> String {
    let spent = tokens
        .map_or(UNKNOWN.into(), |used| (used.input + used.output + used.cache_read + used.cache_write).to_string());
    let (kind, description) = (kind.as_deref().unwrap_or(UNKNOWN), description.as_deref().unwrap_or(UNKNOWN));
    format!("{kind}: {description} ({}, {spent} tokens)", if *done { "done" } else { "running" })
}

fn git(entry: &Entry) -> Vec<(&'static str, String)> {
    let Some(git) = &entry.git else { return Vec::new() };
    let base = git.base.as_ref().map(|base| {
        let counts = git.ahead.zip(git.behind).map(|(ahead, behind)| format!(" ({ahead} ahead, {behind} behind)"));
        let conflicts = if git.conflicts == Some(true) { "; merging would conflict" } else { "" };
        format!("{base}{}{conflicts}", counts.unwrap_or_default())
    });
    let lines = git.added.zip(git.removed).zip(git.files.filter(|files| *files > 0));
    let known = [
        ("branch", git.branch.clone().or(Some("detached".into()))),
        ("worktree", git.worktree.as_deref().map(|folder| paths::short(Path::new(folder)))),
        ("base", base),
        ("changes", lines.map(|((added, removed), files)| format!("+{added} −{removed} in {files} file(s)"))),
        ("pull request", git.pr.as_ref().map(|pr| pr.url.clone().unwrap_or_else(|| format!("#{}", pr.number)))),
    ];
    let overlaps = entry.overlaps.iter().take(5).map(|it| ("overlap", format!("{}, with {}", it.path, it.with)));
    known.into_iter().filter_map(|(label, value)| Some((label, value?))).chain(overlaps).collect()
}

pub fn limit(entry: &Entry) -> Option<String> {
    let limit = entry.limit?;
    let time = limit.resets_at.and_then(|at| jiff::Timestamp::from_millisecond(at.try_into().ok()?).ok());
    let time = time.map(|time| time.to_zoned(jiff::tz::TimeZone::system()).strftime("%a %-d %b %H:%M").to_string());
    let then = match (limit.continues_itself, entry.continue_at_reset) {
        (true, _) => "; it goes on by itself",
        (_, true) => "; it will be prompted to go on",
        _ => "",
    };
    Some(format!("resets {}{then}", time.as_deref().unwrap_or(UNKNOWN)))
}

fn window_tokens(entry: &Entry) -> Option<String> {
    let parts =
        entry.window_tokens.iter().map(|it| format!("{} tokens in this {} window", it.tokens, window_name(it.minutes)));
    parts.reduce(|all, next| format!("{all}, {next}"))
}

pub fn details(entry: &Entry) -> Vec<(String, String)> {
    if entry.is_task() {
        let folder = entry.cwd.as_deref().map(|cwd| paths::short(Path::new(cwd)));
        let known = [("target", Some(entry.target.clone())), ("folder", folder), ("command", entry.command.clone())];
        return known.map(|(label, value)| (label.into(), value.unwrap_or_else(|| UNKNOWN.into()))).into();
    }
    let Entry { usage, activity, .. } = entry;
    let certainty = if entry.binding == Some(Certainty::Exact) { "exact" } else { "inferred" };
    let always = [
        ("target", Some(entry.target.clone())),
        ("tab", entry.location().map(|at| format!("{} {}", at.tab, at.tab_name))),
        ("folder", entry.cwd.as_deref().map(|cwd| paths::short(Path::new(cwd)))),
        ("process", entry.pid.map(|pid| pid.to_string()).or(entry.parked.then(|| "parked".into()))),
        ("conversation", entry.conversation.as_ref().map(|id| format!("{id} ({certainty})"))),
        ("model", usage.model.clone()),
        ("context", context(usage)),
        ("tokens", usage.tokens.map(tokens)),
    ];
    let if_any = [
        ("queued", (entry.queued > 0).then(|| entry.queued.to_string())),
        ("queue paused", entry.queue_paused.clone()),
        ("memory", entry.memory_bytes.map(size)),
        ("limit", limit(entry)),
        ("quota", window_tokens(entry)),
        ("driven by", entry.controller.as_ref().map(|controller| controller.label.clone())),
        ("usage", activity.usage_note.clone()),
        ("cost", activity.cost.map(|dollars| format!("${dollars:.2}"))),
        ("tool", activity.tool.clone()),
        ("workflow", activity.workflow.clone()),
        ("skill", activity.skill.clone()),
        ("background", activity.background_shells.filter(|count| *count > 0).map(|count| format!("{count} shell(s)"))),
        ("hooks", entry.hooks_active.then(|| "Deep awareness active".into())),
    ];
    let mut subagents: Vec<&Subagent> = usage.subagents.iter().flatten().collect();
    subagents.sort_by_key(|subagent| subagent.done);
    let always = always.into_iter().map(|(label, value)| (label, value.unwrap_or_else(|| UNKNOWN.into())));
    let if_any = if_any.into_iter().filter_map(|(label, value)| Some((label, value?)));
    let subagents = subagents.into_iter().map(|listed| ("subagent", subagent(listed)));
    always.chain(git(entry)).chain(if_any).chain(subagents).map(|(label, value)| (label.to_owned(), value)).collect()
}

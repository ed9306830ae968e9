//! GitHub Copilot CLI: a log of events, with `workspace.yaml` beside it.

use std::collections::BTreeMap;

use zentry_wire::Millis;
use zentry_wire::status::Tokens;

use super::{Companion, Format, RecordParser, is_in_family};
use crate::manifest::Verdict;
use crate::transcript::calls::{add, less, without_cache_in_input};
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Depth, Digest, Message, Record, prompt, record};

pub(super) const FORMAT: Format = Format {
    companions: &[Companion { path: "workspace.yaml", read: read_workspace }],
    tells_state: true,
    messages: MessageFormat {
        other_marks: &["\"type\":\"tool.execution_complete\""],
        ..MessageFormat::new(&["\"user.message\"", "\"assistant.message\""], messages)
    },
    ..Format::log::<Copilot>("session-events", TOKEN_MARKS, |record| {
        record.has("data") && is_in_family(&record.str("type"), FAMILIES)
    })
};

const TOKEN_MARKS: &[&str] = &["\"usage\"", "\"assistant.message\"", "\"session.resume\"", "\"session.shutdown\""];
const TOKEN_KEYS: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];

const FAMILIES: &[&str] =
    &["assistant", "hook", "permission", "session", "skill", "subagent", "system", "tool", "user"];

#[derive(Default)]
struct Copilot {
    /// `assistant.turn_end` follows every model call; the turn ends with one that asked for no tool.
    answered: bool,
    /// Older versions write only totals, at exit.
    records_each_call: bool,
    /// Since the program last started.
    run: Work,
    /// What the last exit reported.
    reported: Work,
    reported_by_model: BTreeMap<String, Tokens>,
    /// An earlier run ended with no totals.
    lost_a_run: bool,
}

#[derive(Default, Clone, Copy)]
struct Work {
    calls: u64,
    tokens: Tokens,
}

impl RecordParser for Copilot {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        let (kind, data) = (record.str("type"), record.object("data"));
        digest.is_copy |= at.is_some() && at < digest.about.created;
        let by_subagent = is_subagents(record, &data);
        self.count(&kind, record, &data, at, digest);
        match &*kind {
            "tool.execution_start" => {
                digest.edits.start(&data.str("toolCallId"), &data.str("toolName"), &data, "arguments");
            }
            "tool.execution_complete" if data.is_true("success") => digest.edits.complete(&data.str("toolCallId"), at),
            _ => {}
        }
        match &*kind {
            "session.usage_record" => read_usage(&data.object("usage"), at, by_subagent, digest),
            "permission.requested" => {
                let request = data.object("permissionRequest");
                let question = request.line("fullCommandText").or_else(|| request.line("intention"));
                digest.turn.ask(at, &data.str("requestId"), question);
            }
            "permission.completed" => digest.turn.answer(at, &data.str("requestId")),
            _ if by_subagent => {}
            "session.start" => {
                let about = &mut digest.about;
                (about.id, about.created) = (data.line("sessionId"), data.time("startTime"));
                about.cwd = data.object("context").path("cwd");
            }
            "session.resume" | "session.shutdown" => digest.turn.forget(),
            "session.compaction_complete" if data.is_true("success") => {
                digest.context = data.count("postCompactionTokens")
            }
            "session.truncation" if !self.records_each_call => digest.window = data.count("tokenLimit"),
            "session.model_change" if !self.records_each_call => digest.window = None,
            "session.info" if data.str("infoType") == "fork" => {
                digest.about.parent = forked_from(&data.str("message")).or(digest.about.parent.take());
            }
            "session.error" => digest.turn.end(at, Verdict::Failed, data.line("message")),
            "abort" => digest.turn.end(at, Verdict::Interrupted, None),
            "user.message" => {
                digest.prompted(typed(&data));
                digest.start_turn(at);
                digest.answers.ask(at);
            }
            "assistant.turn_start" => {
                self.answered = false;
                digest.turn.reopen(at);
            }
            "assistant.message" => {
                if !self.records_each_call {
                    digest.use_model(data.line("model"));
                }
                self.answered = data.objects("toolRequests").next().is_none();
                digest.answers.retract();
                if self.answered {
                    digest.answers.say("", || data.str("content"));
                }
            }
            "assistant.turn_end" if self.answered => digest.turn.end(at, Verdict::Idle, None),
            "tool.execution_start" => {
                digest.activity.start_tool(&data.str("toolCallId"), at, data.line("toolName"));
            }
            "tool.execution_complete" => {
                if !self.records_each_call {
                    digest.use_model(data.line("model"));
                }
                digest.activity.end_tool(&data.str("toolCallId"));
            }
            "skill.invoked" => digest.activity.skill = data.line("name"),
            other => return is_in_family(other, FAMILIES),
        }
        true
    }
}

impl Copilot {
    fn count(&mut self, kind: &str, record: &Record, data: &Record, at: Option<Millis>, digest: &mut Digest) {
        match kind {
            "session.usage_record" => (self.records_each_call, self.run) = (true, Work::default()),
            "assistant.message" if !self.records_each_call => {
                self.run.calls += 1;
                self.run.tokens.output = self.run.tokens.output.saturating_add(data.count("outputTokens").unwrap_or(0));
                // The context size that the last exit reported is now out of date.
                digest.context = None;
            }
            "session.resume" => self.lost_a_run |= std::mem::take(&mut self.run).calls > 0,
            "session.shutdown" if !self.records_each_call => {
                let (tokens, parts) = self.take_totals(&data.object("modelMetrics"), digest);
                let is_copied = at < digest.about.created;
                if tokens != Tokens::default() && !is_copied {
                    let (key, tokens) =
                        (Call::key_of(&format!("{at:?} {}", record.str("id"))), without_cache_in_input(tokens));
                    digest.calls.record_split(Call { key, at, tokens, ..Call::default() }, parts);
                    digest.use_model(data.line("currentModel"));
                    digest.context = data.count("currentTokens");
                }
            }
            _ => {}
        }
        digest.has_uncounted_calls = self.lost_a_run || self.run.calls > 0;
    }

    /// The tokens of the run that ends, and each model's part. Some versions add the earlier runs' to theirs.
    fn take_totals(&mut self, by_model: &Record, digest: &mut Digest) -> (Tokens, Vec<(String, Call)>) {
        let mut totals = Work::default();
        let earlier = std::mem::take(&mut self.reported_by_model);
        for (model, metrics) in by_model.keys().map(|model| (model, by_model.object(model))) {
            totals.calls = totals.calls.saturating_add(metrics.object("requests").count("count").unwrap_or(0));
            let tokens = digest.tokens(&metrics.object("usage"), TOKEN_KEYS).unwrap_or_default();
            totals.tokens = add(totals.tokens, tokens);
            self.reported_by_model.insert(model.into(), tokens);
        }
        let (before, run) = (std::mem::replace(&mut self.reported, totals), std::mem::take(&mut self.run));
        self.lost_a_run |= run.calls > 0 && totals.tokens == Tokens::default();
        let growth = less(totals.tokens, before.tokens);
        let covers_run = match run.tokens.output {
            0 => totals.calls >= before.calls.saturating_add(run.calls),
            output => growth.output >= output,
        };
        let includes_earlier = covers_run && add(before.tokens, growth) == totals.tokens;
        let parts = self.reported_by_model.iter().filter_map(|(model, tokens)| {
            let tokens = less(*tokens, earlier.get(model).copied().filter(|_| includes_earlier).unwrap_or_default());
            let part = Call { tokens: without_cache_in_input(tokens), ..Call::default() };
            (tokens != Tokens::default()).then(|| (model.clone(), part))
        });
        (if includes_earlier { growth } else { totals.tokens }, parts.collect())
    }
}

fn read_usage(usage: &Record, at: Option<Millis>, by_subagent: bool, digest: &mut Digest) {
    let Some(tokens) = digest.tokens(usage, TOKEN_KEYS) else { return };
    if !by_subagent && matches!(&*usage.str("interactionType"), "" | "conversation-agent") {
        digest.use_model(usage.line("model"));
        (digest.context, digest.window) = (Some(tokens.input), usage.count("maxPromptTokens"));
    }
    match usage.object("accounting").line("sourceSessionId") {
        Some(maker) if digest.about.id.as_ref().is_some_and(|own| *own != maker) => digest.about.parent = Some(maker),
        _ => {
            let call = Call { at, tokens: without_cache_in_input(tokens), by_subagent, ..Call::default() };
            digest.calls.record_of(usage.line("model"), call);
        }
    }
}

/// From `Forked from "title" (ID) as "title" (ID).`
fn forked_from(message: &str) -> Option<String> {
    record::line(message.strip_prefix("Forked from ")?.split_once(") as ")?.0.rsplit_once('(')?.1)
}

fn read_workspace(yaml: &str, digest: &mut Digest) -> Option<()> {
    scalar(yaml, "id")?;
    digest.about.title =
        scalar(yaml, "name").or_else(|| scalar(yaml, "summary")).and_then(|name| record::line(&prompt::words(&name)));
    Some(())
}

/// A value in a flat mapping: plain, quoted or a block, with its lines joined.
fn scalar(yaml: &str, key: &str) -> Option<String> {
    let mut lines = yaml.lines();
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?.trim();
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with(' ')).map(str::trim);
    let parts: Vec<&str> = (!first.starts_with(['|', '>'])).then_some(first).into_iter().chain(rest).collect();
    let value = parts.join(" ");
    let single_quoted = || Some(value.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'"));
    serde_json::from_str(&value).ok().or_else(single_quoted).or(Some(value))
}

fn is_subagents(record: &Record, data: &Record) -> bool {
    record.has("agentId") || data.has("parentToolCallId")
}

fn typed(prompt: &Record) -> Option<String> {
    prompt.typed("content").filter(|_| matches!(&*prompt.str("source"), "" | "user"))
}

fn messages(record: &Record) -> Vec<Message> {
    let (at, data) = (record.time("timestamp"), record.object("data"));
    match &*record.str("type") {
        _ if is_subagents(record, &data) => Vec::new(),
        "user.message" => Message::prompt(typed(&data), at),
        "assistant.message" => Message::answer(data.str("content"), at),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_however_it_is_quoted() {
        for written in ["it's: ok", "'it''s: ok'", "\"it's: ok\"", "|-\n  it's:\n  ok"] {
            let yaml = format!("client_name: x\nname: {written}\nuser_named: false\n");
            assert_eq!(scalar(&yaml, "name").as_deref(), Some("it's: ok"));
        }
    }
}

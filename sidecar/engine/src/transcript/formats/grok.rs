//! Grok Build: `updates.jsonl` holds the conversation and its usage, and `events.jsonl` its state.

use zentry_wire::Millis;

use super::{Companion, Format, RecordParser};
use crate::manifest::Verdict;
use crate::transcript::calls::without_cache_in_input;
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Depth, Digest, Message, Record, record};

pub(super) const FORMAT: Format = Format {
    companions: &[
        Companion { path: "summary.json", read: read_summary },
        Companion { path: "signals.json", read: read_signals },
    ],
    journal: Some("events.jsonl"),
    logs_silent_approvals: true,
    tells_state: true,
    messages: MessageFormat {
        other_marks: &["\"toolCallId\":"],
        is_streamed: true,
        ..MessageFormat::new(&["_message_chunk\""], messages)
    },
    ..Format::log::<Grok>("acp-updates", &["\"usage\""], is_update)
};

const TICKS_PER_DOLLAR: f64 = 1e10;

fn is_update(record: &Record) -> bool {
    record.str("method").ends_with("session/update")
}

#[derive(Default)]
struct Grok {
    /// Only the updates give the reason for an error, and the two logs are read in no fixed order.
    last_error: Option<(Millis, String)>,
}

impl RecordParser for Grok {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        match record.time("ts") {
            Some(at) => read_event(record, Some(at), digest),
            None if is_update(record) => self.read_update(record, digest),
            None => return false,
        }
        if let Some((at, reason)) = &self.last_error
            && Some(*at) >= digest.turn.started
            && let Some(failure) = digest.turn.report.as_mut().filter(|report| report.verdict == Verdict::Failed)
        {
            failure.detail = Some(reason.clone());
        }
        true
    }
}

impl Grok {
    fn read_update(&mut self, record: &Record, digest: &mut Digest) {
        let params = record.object("params");
        // A fork restamps the lines that it copies, but leaves this time.
        let at = digest.dated(params.object("_meta").time("agentTimestampMs"));
        let update = params.object("update");
        match &*update.str("sessionUpdate") {
            "user_message_chunk" => {
                digest.prompted(update.object("content").typed("text"));
                digest.answers.ask(at);
            }
            "agent_message_chunk" => digest.answers.say("", || update.object("content").str("text")),
            "tool_call" => {
                digest.answers.retract();
                digest.edits.start(&update.str("toolCallId"), &update.str("title"), &update, "rawInput");
            }
            "tool_call_update" if update.str("status") == "completed" => {
                digest.edits.complete(&update.str("toolCallId"), at);
            }
            "retry_state" if update.str("type") == "failed" => self.last_error = at.zip(update.line("message")),
            "turn_completed" => {
                if update.str("stop_reason") == "error" {
                    self.last_error = at.zip(update.line("agent_result"));
                }
                let usage = update.object("usage");
                if let Some(total) = call(&usage, at, digest) {
                    let by_model = usage.object("modelUsage");
                    let part = |model: &str| Some((model.into(), call(&by_model.object(model), at, digest)?));
                    let parts = by_model.keys().filter_map(part).collect();
                    digest.calls.record_split(total, parts);
                    if let [model] = by_model.keys().collect::<Vec<_>>()[..] {
                        digest.use_model(record::line(model));
                    }
                }
            }
            _ => {}
        }
    }
}

fn read_event(event: &Record, at: Option<Millis>, digest: &mut Digest) {
    let tool = event.str("tool_name");
    match &*event.str("type") {
        "turn_started" => digest.start_turn(at),
        "tool_started" => digest.activity.start_tool(&tool, at, event.line("tool_name")),
        "tool_completed" => digest.activity.end_tool(&tool),
        "permission_requested" => digest.turn.ask(at, &tool, event.line("tool_name")),
        "permission_resolved" => {
            digest.turn.answer(at, &tool);
        }
        "turn_ended" => match &*event.str("outcome") {
            "completed" => digest.turn.end(at, Verdict::Idle, None),
            "cancelled" => digest.turn.end(at, Verdict::Interrupted, None),
            "error" => digest.turn.end(at, Verdict::Failed, None),
            _ => digest.turn.forget(),
        },
        _ => {}
    }
}

fn read_summary(json: &str, digest: &mut Digest) -> Option<()> {
    let (summary, about) = (Record::parse(json)?, &mut digest.about);
    about.title = summary.line("generated_title").or_else(|| summary.line("session_summary"));
    (about.cwd, about.created) = (summary.object("info").path("cwd"), summary.time("created_at"));
    about.is_subagent = summary.str("session_kind").starts_with("subagent");
    about.parent = summary.line("parent_session_id");
    digest.calls.fork_at(summary.time("forked_at"));
    Some(())
}

fn read_signals(json: &str, digest: &mut Digest) -> Option<()> {
    let signals = Record::parse(json)?;
    digest.context = signals.count("contextTokensUsed").filter(|used| *used > 0);
    digest.window = signals.count("contextWindowTokens");
    Some(())
}

fn call(usage: &Record, at: Option<Millis>, digest: &mut Digest) -> Option<Call> {
    let keys = ["inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens"];
    let tokens = without_cache_in_input(digest.tokens(usage, keys)?);
    let ticks = usage.number("costUsdTicks").filter(|_| !usage.is_true("costIsPartial"));
    Some(Call { at, tokens, cost: ticks.unwrap_or_default() / TICKS_PER_DOLLAR, ..Call::default() })
}

fn messages(record: &Record) -> Vec<Message> {
    let params = record.object("params");
    let (update, meta) = (params.object("update"), params.object("_meta"));
    match &*update.str("sessionUpdate") {
        "user_message_chunk" => Message::prompt(update.object("content").typed("text"), meta.time("agentTimestampMs")),
        "agent_message_chunk" => Message::answer(update.object("content").str("text"), meta.time("streamStartMs")),
        _ => Vec::new(),
    }
}

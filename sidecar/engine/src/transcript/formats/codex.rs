//! Codex: a rollout of events and response items.

use zentry_wire::Millis;
use zentry_wire::quota::Window;

use super::{Format, QuotaFormat, RecordParser};
use crate::manifest::Verdict;
use crate::quota::Reading;
use crate::text;
use crate::transcript::calls::without_cache_in_input;
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Depth, Digest, Edit, Message, Record, prompt, record};

pub(super) const FORMAT: Format = Format {
    prompt_marks: &["UserMessage", "user_message", "token_usage"],
    tells_state: true,
    quota: Some(QuotaFormat { mark: "\"used_percent\"", read: account_windows, status_line: None }),
    messages: MessageFormat {
        other_marks: &[
            "\"type\":\"response_item\"",
            "\"type\":\"compacted\"",
            "\"type\":\"CommandExecution\"",
            "\"type\":\"exec_command_end\"",
        ],
        ..MessageFormat::new(
            &["\"UserMessage\"", "\"user_message\"", "\"AgentMessage\"", "\"agent_message\"", "\"last_agent_message\""],
            messages,
        )
    },
    ..Format::log::<Codex>("rollout", &["token_usage", "\"turn_context\""], |record| {
        let kinds = ["session_meta", "event_msg", "response_item", "turn_context", "token_usage_record"];
        record.has("payload") && kinds.contains(&&*record.str("type"))
    })
};

/// The id and title in a line of the log of titles.
pub fn thread_title(line: &[u8]) -> Option<(String, String)> {
    let record = Record::parse(str::from_utf8(line).ok()?)?;
    record.line("id").zip(record::line(&prompt::words(&record.str("thread_name"))))
}

#[derive(Default)]
struct Codex {
    /// Older versions write only running totals.
    records_each_call: bool,
    /// The oldest ancestor that it names. Forks share its running totals.
    family: Option<String>,
    /// The last reset among the windows that this turn has found spent, those of one model included.
    spent_until: Option<Millis>,
}

impl RecordParser for Codex {
    fn read(&mut self, record: &Record, digest: &mut Digest, depth: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        let payload = record.object("payload");
        let kind = record.str("type");
        if kind == "session_meta" {
            self.family = payload.line("forked_from_id").or_else(|| payload.line("id"));
        }
        if depth == Depth::Everything && payload.has("rate_limits") {
            let spent = windows(&payload.object("rate_limits"), at).into_iter().filter(Window::is_spent);
            self.spent_until = self.spent_until.max(spent.map(|window| window.resets_at).max());
            digest.quota.add(account_windows(record).unwrap_or_default());
        }
        match &*kind {
            "session_meta" if digest.about.id.is_none() => {
                let about = &mut digest.about;
                (about.id, about.cwd) = (payload.line("id"), payload.path("cwd"));
                (about.created, about.parent) = (payload.time("timestamp"), payload.line("forked_from_id"));
                about.is_subagent = payload.object("source").has("subagent");
            }
            "turn_context" => {
                digest.use_model(payload.line("model"));
                digest.work_in(payload.path("cwd"));
            }
            "token_usage_record" => {
                self.records_each_call = true;
                let thread = payload.line("thread_id");
                if thread.zip(digest.about.id.as_ref()).is_none_or(|(thread, own)| thread == *own) {
                    record_call(&payload.str("response_id"), &payload.object("usage"), at, digest);
                }
            }
            "response_item" => match &*payload.str("type") {
                "function_call" | "custom_tool_call" => {
                    digest.activity.start_tool(&payload.str("call_id"), at, payload.line("name"));
                }
                "function_call_output" | "custom_tool_call_output" => digest.activity.end_tool(&payload.str("call_id")),
                _ => {}
            },
            "event_msg" => self.read_event(&payload, at, digest),
            "session_meta"
            | "compacted"
            | "world_state"
            | "inter_agent_communication"
            | "inter_agent_communication_metadata" => {}
            _ => return false,
        }
        true
    }
}

impl Codex {
    fn read_event(&mut self, event: &Record, at: Option<Millis>, digest: &mut Digest) {
        match &*event.str("type") {
            "task_started" => {
                self.spent_until = None;
                digest.start_turn(at);
                digest.answers.ask(at);
            }
            "task_complete" if event.has("error") => {
                digest.turn.end(at, Verdict::Failed, reason(&event.object("error")));
                // Spent credit gives the same error, and no spent window.
                if event.object("error").str("codex_error_info") == "usage_limit_exceeded" {
                    digest.turn.refuse(at, self.spent_until.max(at.and_then(|at| digest.quota.spent_until(at))));
                }
            }
            "task_complete" => {
                digest.turn.end(at, Verdict::Idle, None);
                digest.answers.say("", || event.str("last_agent_message"));
            }
            "turn_aborted" => digest.turn.end(at, Verdict::Interrupted, None),
            "user_message" => digest.prompted(event.typed("message")),
            "item_completed" => {
                let item = event.object("item");
                if item.str("type") == "UserMessage" {
                    digest.prompted(item.typed("content"));
                } else if item.str("type") == "FileChange" && item.str("status") == "completed" {
                    read_changes(&item.object("changes"), at, digest);
                }
            }
            "patch_apply_end" if event.is_true("success") => read_changes(&event.object("changes"), at, digest),
            "token_count" if event.has("info") => {
                let info = event.object("info");
                let last = info.object("last_token_usage");
                digest.context = last.count("total_tokens").filter(|total| *total > 0);
                digest.window = info.count("model_context_window");
                // This event repeats, but the running total grows only with a call.
                if !self.records_each_call && last.count("input_tokens") != Some(0) {
                    let total = info.object("total_token_usage").count("total_tokens");
                    record_call(&format!("{:?} {total:?}", self.family), &last, at, digest);
                }
            }
            _ => {}
        }
    }
}

/// A line with another id is about one model's allowance.
fn account_windows(record: &Record) -> Option<Reading> {
    let limits = record.object("payload").object("rate_limits");
    let is_accounts = record.str("type") == "event_msg" && matches!(&*limits.str("limit_id"), "" | "codex");
    let windows = windows(&limits, record.time("timestamp"));
    let is_complete = windows.len() == WINDOWS.iter().filter(|name| limits.has(name)).count();
    (is_accounts && !windows.is_empty()).then_some(Reading { windows, is_complete })
}

/// Either may be the longer one.
const WINDOWS: [&str; 2] = ["primary", "secondary"];

fn windows(limits: &Record, at: Option<Millis>) -> Vec<Window> {
    let window = |name| {
        let (window, as_of) = (limits.object(name), at?);
        // Older versions give the time that is left.
        let resets_at = window.epoch("resets_at").or_else(|| Some(as_of + window.epoch("resets_in_seconds")?))?;
        let minutes = window.count("window_minutes")?.try_into().ok().filter(|minutes| *minutes > 0)?;
        Some(Window { minutes, used_percent: window.number("used_percent")?.min(100.0), resets_at, as_of })
    };
    WINDOWS.into_iter().filter_map(window).collect()
}

/// The message may be the server's whole answer, in JSON.
fn reason(error: &Record) -> Option<String> {
    let message = error.str("message");
    Record::parse(&message).and_then(|answer| answer.object("error").line("message")).or_else(|| error.line("message"))
}

fn record_call(id: &str, usage: &Record, at: Option<Millis>, digest: &mut Digest) {
    let keys = ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"];
    if let Some(tokens) = digest.tokens(usage, keys).map(without_cache_in_input) {
        digest.calls.record_of(digest.model.id.clone(), Call { key: Call::key_of(id), at, tokens, ..Call::default() });
    }
}

fn read_changes(by_path: &Record, at: Option<Millis>, digest: &mut Digest) {
    for path in by_path.keys() {
        let paths = [text::path(path)].into_iter().chain(by_path.object(path).path("move_path"));
        paths.for_each(|path| digest.edits.add(Edit { path, at }));
    }
}

fn messages(record: &Record) -> Vec<Message> {
    let (at, event) = (record.time("timestamp"), record.object("payload"));
    let item = event.object("item");
    match (&*record.str("type"), &*event.str("type"), &*item.str("type")) {
        ("event_msg", "user_message", _) => Message::prompt(event.typed("message"), at),
        ("event_msg", "agent_message", _) => Message::answer(event.str("message"), at),
        ("event_msg", "task_complete", _) => Message::answer(event.str("last_agent_message"), at),
        ("event_msg", "item_completed", "UserMessage") => Message::prompt(item.all_typed("content"), at),
        ("event_msg", "item_completed", "AgentMessage") => Message::answer(item.all_prose("content"), at),
        _ => Vec::new(),
    }
}

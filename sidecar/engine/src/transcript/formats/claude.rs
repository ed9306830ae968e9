//! Claude Code: a line for each content block, among many that are not messages.

use zentry_wire::Millis;
use zentry_wire::git::PullRequest;
use zentry_wire::quota::Window;
use zentry_wire::status::Subagent;

use super::{Format, QuotaFormat, RecordParser};
use crate::manifest::Verdict;
use crate::quota::{Reading, StatusLine};
use crate::transcript::messages::MessageFormat;
use crate::transcript::prompt::tag;
use crate::transcript::{Call, Depth, Digest, Message, Record, Summary, record};

pub(super) const FORMAT: Format = Format {
    title_marks: &["-title\"", "\"summary\""],
    hides_forks: true,
    tells_background: true,
    quota: Some(QuotaFormat { mark: "\"quotaLimits\"", read: spent_window, status_line: Some(status_line) }),
    messages: MessageFormat {
        other_marks: &["\"tool_use_id\":"],
        ..MessageFormat::new(&["\"user\"", "\"text\"", "\"queued_command\""], messages)
    },
    ..Format::log::<Claude>("project-log", &["\"usage\"", "\"cost-state\""], recognises)
};

/// The folder of subagents' files, inside one named as the transcript is without its extension.
pub const SUBAGENTS: &str = "subagents";

pub fn subagent_transcript(task: &str) -> String {
    format!("agent-{task}.jsonl")
}

pub fn is_subagent_transcript(file_name: &str) -> bool {
    file_name.starts_with("agent-") && file_name.ends_with(".jsonl")
}

/// The subagent that a file of this name describes.
pub fn subagent_described_by(file_name: &str) -> Option<&str> {
    file_name.strip_prefix("agent-")?.strip_suffix(".meta.json")
}

/// The tool call that started the subagent that such a file describes.
pub fn call_that_started(description: &str) -> Option<String> {
    Record::parse(description)?.line("toolUseId")
}

const OTHER_TYPES: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "file-history-delta",
    "file-history-snapshot",
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "relocated",
    "tag",
    "tools-used",
    "worktree-state",
];

/// From this version on, some plans have the larger window without asking for it.
const LARGE_BY_PLAN: [u32; 3] = [2, 1, 75];

/// The whole account's windows, with their minutes. The others are those of one model.
const WINDOWS: [(&str, u32); 2] = [("five_hour", 300), ("seven_day", 10_080)];

fn spent_window(record: &Record) -> Option<Reading> {
    let limits = record.object("quotaLimits");
    let is_refusal = record.is_true("isApiErrorMessage") && limits.str("status") == "rejected";
    let (_, minutes) = WINDOWS.into_iter().find(|(name, _)| is_refusal && limits.str("rateLimitType") == *name)?;
    let (resets_at, as_of) = (limits.epoch("resetsAt")?, record.time("timestamp")?);
    Some(Reading { windows: vec![Window { minutes, used_percent: 100.0, resets_at, as_of }], is_complete: false })
}

fn status_line(input: &Record) -> StatusLine {
    let limits = input.object("rate_limits");
    let window = |(name, minutes)| {
        let window = limits.object(name);
        let (used_percent, resets_at) = (window.number("used_percentage")?.min(100.0), window.epoch("resets_at")?);
        Some(Window { minutes, used_percent, resets_at, as_of: 0 })
    };
    StatusLine {
        conversation: input.line("session_id"),
        transcript: input.path("transcript_path"),
        uptime: input.object("cost").count("total_duration_ms"),
        model: input.object("model").line("id"),
        context_window: input.object("context_window").count("context_window_size").filter(|size| *size > 0),
        windows: WINDOWS.into_iter().filter_map(window).collect(),
    }
}

fn recognises(record: &Record) -> bool {
    match &*record.str("type") {
        "user" | "assistant" => record.raw("message").is_some_and(|message| message.starts_with('{')),
        "ai-title" | "custom-title" | "queue-operation" => true,
        kind => record.has("sessionId") && OTHER_TYPES.contains(&kind),
    }
}

#[derive(Default)]
struct Claude {
    has_message: bool,
    has_custom_title: bool,
    /// Copied lines come before any of its own.
    has_own_call: bool,
    /// A command that is a prompt only if the model answers it.
    command: Option<String>,
    /// Older versions tell of the larger window only in what `/model` prints.
    has_picked_large: Option<bool>,
    names_chosen_model: bool,
}

impl RecordParser for Claude {
    fn read(&mut self, record: &Record, digest: &mut Digest, depth: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        let kind = record.str("type");
        if matches!(&*kind, "user" | "assistant") && !std::mem::replace(&mut self.has_message, true) {
            let about = &mut digest.about;
            (about.created, about.cwd, about.is_subagent) = (at, record.path("cwd"), record.is_true("isSidechain"));
            // A teammate in a process of its own has a transcript like any other.
            about.is_subagent |=
                record.has("agentName") && message_from_teammate(&record.object("message").prose("content"));
        }
        // Older versions write a subagent's lines into its parent's transcript.
        let by_subagent = record.is_true("isSidechain") && !digest.about.is_subagent;
        if depth != Depth::Tokens && matches!(&*kind, "user" | "assistant") {
            read_edits(record, at, digest);
        }
        if depth == Depth::Everything && !by_subagent {
            read_checkout(&kind, record, digest);
        }
        match &*kind {
            "assistant" => {
                self.note_maker(record, at, digest);
                read_answer(record, at, by_subagent, digest, depth);
                if depth == Depth::Everything && !by_subagent && digest.model.id.is_some() {
                    digest.prompted(self.command.take());
                    self.infer_size(record, digest);
                }
            }
            "user" | "system" | "attachment" if by_subagent || depth != Depth::Everything => {}
            "user" => self.read_user(record, at, digest),
            "system" if record.str("subtype") == "compact_boundary" => {
                digest.context = record.object("compactMetadata").count("postTokens");
            }
            "system" => self.read_command_output(&record.str("content"), digest),
            "attachment" => self.read_attachment(&record.object("attachment"), digest),
            "queue-operation" => read_notification(&record.str("content"), digest),
            "cost-state" => {
                let priced = !record.is_true("hasUnknownModelCost");
                digest.total_cost = record.number("totalCostUSD").filter(|cost| priced && *cost > 0.0);
            }
            "custom-title" => {
                digest.about.title = record.line("customTitle");
                self.has_custom_title = digest.about.title.is_some();
            }
            "ai-title" if !self.has_custom_title => digest.about.title = record.line("aiTitle"),
            "summary" => {
                let summary = record.line("leafUuid").zip(record.line("summary"));
                digest.summaries.extend(summary.map(|(leaf, title)| Summary { leaf, title }));
            }
            "continued-in" => digest.about.continued_in = record.line("continuedInSessionId"),
            "ai-title" => {}
            other => return OTHER_TYPES.contains(&other),
        }
        true
    }
}

impl Claude {
    fn note_maker(&mut self, record: &Record, at: Option<Millis>, digest: &mut Digest) {
        if self.has_own_call {
            return;
        }
        let Some(maker) = maker(record) else {
            digest.first_own_call = digest.first_own_call.or(at);
            return;
        };
        self.has_own_call = maker == record.str("sessionId");
        digest.first_own_call = at.filter(|_| self.has_own_call);
        if !self.has_own_call && !digest.named.contains(&maker) {
            digest.named.push(maker);
        }
    }

    fn read_user(&mut self, record: &Record, at: Option<Millis>, digest: &mut Digest) {
        let message = record.object("message");
        let results: Vec<Record> = message.objects("content").filter(|block| block.has("tool_use_id")).collect();
        for block in &results {
            read_tool_result(&block.str("tool_use_id"), &record.object("toolUseResult"), at, digest);
        }
        digest.about.has_messages |= record.is_true("isCompactSummary");
        if record.object("origin").str("kind") == "auto-continuation" {
            return digest.start_turn(at);
        }
        if !results.is_empty() || record.is_true("isMeta") || record.is_true("isCompactSummary") {
            return;
        }
        let (prose, typed) = (message.prose("content"), message.typed("content"));
        if prose.starts_with("<task-notification>") {
            read_notification(&prose, digest);
            // A resumed conversation is told of work that died with its last process, and the model is not asked.
            if !record.is_true("queueTranscriptOnly") {
                digest.start_turn(at);
            }
        } else if message_from_teammate(&prose) && record.object("origin").str("kind") != "human" {
            read_teammate_messages(&prose, digest);
            digest.start_turn(at);
        } else if prose.starts_with("[Request interrupted") {
            // A turn that has failed keeps its reason.
            if !digest.turn.is_over() {
                digest.turn.end(at, Verdict::Interrupted, None);
            }
            digest.activity.end_tools();
        } else if prose.starts_with("<command-name>") {
            self.command = typed;
        } else if typed.is_some() || message.objects("content").any(|block| !block.has("text")) {
            self.command = None;
            digest.prompted(typed);
            digest.answers.ask(at);
            digest.start_turn(at);
        } else {
            self.read_command_output(&prose, digest);
        }
    }

    fn read_command_output(&mut self, prose: &str, digest: &mut Digest) {
        let Some(output) = prose.strip_prefix("<local-command-stdout>") else { return };
        self.command = None;
        if output.starts_with("Set model to") {
            self.has_picked_large = Some(output.contains("1M context") || output.contains("[1m]"));
            digest.peak = None;
        }
    }

    fn read_attachment(&mut self, attachment: &Record, digest: &mut Digest) {
        match &*attachment.str("type") {
            "model" => {
                let chosen = attachment.object("identity").line("modelId");
                if chosen != digest.model.chosen {
                    digest.peak = None;
                }
                (digest.model.chosen, self.names_chosen_model) = (chosen, true);
            }
            "queued_command" => read_notification(&attachment.prose("prompt"), digest),
            _ => {}
        }
    }

    fn infer_size(&self, answer: &Record, digest: &mut Digest) {
        if self.names_chosen_model {
            return;
        }
        let version: Vec<u32> = answer.str("version").split('.').map_while(|part| part.parse().ok()).collect();
        let is_standard = !version.is_empty() && version[..] < LARGE_BY_PLAN[..];
        let size = match self.has_picked_large {
            Some(true) => Some("[1m]"),
            _ => is_standard.then_some(""),
        };
        digest.model.chosen = size.zip(digest.model.id.as_ref()).map(|(size, id)| format!("{id}{size}"));
    }
}

fn read_checkout(kind: &str, record: &Record, digest: &mut Digest) {
    match kind {
        "user" | "assistant" => digest.work_in(record.path("cwd")),
        "relocated" => digest.work_in(record.path("relocatedCwd")),
        "worktree-state" if record.has("worktreeSession") => {
            digest.work_in(record.object("worktreeSession").path("worktreePath"));
        }
        "worktree-state" => digest.folder = None,
        "pr-link" => {
            digest.pull_request =
                record.count("prNumber").map(|number| PullRequest { number, url: record.line("prUrl") });
        }
        _ => {}
    }
}

/// The conversation that a line says it was written in.
fn maker(record: &Record) -> Option<String> {
    record.object("forkedFrom").line("sessionId").or_else(|| record.line("session_id"))
}

fn read_answer(record: &Record, at: Option<Millis>, by_subagent: bool, digest: &mut Digest, depth: Depth) {
    let message = record.object("message");
    if record.is_true("isApiErrorMessage") && !by_subagent {
        let reason = record::line(&message.prose("content")).or_else(|| record.line("error"));
        digest.turn.end(at, Verdict::Failed, reason);
        // A passing 429 has neither.
        let limits = record.object("quotaLimits");
        if limits.str("status") == "rejected" || record.str("apiError") == "usage_limit_reached" {
            digest.turn.refuse(at, limits.epoch("resetsAt"));
            digest.quota.add(spent_window(record).unwrap_or_default());
        }
        return;
    }
    if message.str("model") == "<synthetic>" {
        return;
    }
    let keys = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    if let Some(tokens) = digest.tokens(&message.object("usage"), keys) {
        let maybe_inherited = maker(record).is_some_and(|maker| maker != record.str("sessionId"));
        let key = Call::key_of(&message.str("id")).or_else(|| Call::key_of(&record.str("requestId")));
        let call = Call { key, at, tokens, maybe_inherited, by_subagent, ..Call::default() };
        digest.calls.record_of(message.line("model"), call);
        // The cost is written at exit, so a later call has outdated it.
        digest.total_cost = None;
        if !by_subagent {
            digest.context = Some(tokens.input + tokens.cache_read + tokens.cache_write);
            digest.use_model(message.line("model"));
            digest.peak = digest.peak.max(digest.context);
            digest.turn.reopen(at);
            if message.str("stop_reason") == "end_turn" {
                digest.turn.end(at, Verdict::Idle, None);
            }
        }
    }
    if depth == Depth::Everything && !by_subagent {
        for block in message.objects("content") {
            match &*block.str("type") {
                "text" => digest.answers.say(&message.str("id"), || block.str("text")),
                "tool_use" => read_tool_use(&block, at, digest),
                _ => {}
            }
        }
    }
}

fn read_tool_use(block: &Record, at: Option<Millis>, digest: &mut Digest) {
    digest.answers.retract();
    let (call, activity) = (block.str("id"), &mut digest.activity);
    activity.end_tool(&call);
    activity.start_tool(&call, at, block.line("name"));
    let input = || block.object("input");
    match &*block.str("name") {
        "Agent" | "Task" => {
            let (kind, description) = (input().line("subagent_type"), input().line("description"));
            activity.start_subagent(&call, at, Subagent { kind, description, done: false, tokens: None });
        }
        "Skill" => activity.skill = input().line("skill").or_else(|| input().line("command")),
        "Workflow" => activity.start_workflow(&call, at, input().line("name").unwrap_or_else(|| "workflow".into())),
        _ => {}
    }
}

fn read_tool_result(call: &str, result: &Record, at: Option<Millis>, digest: &mut Digest) {
    let activity = &mut digest.activity;
    activity.end_tool(call);
    if let Some(name) = result.line("workflowName") {
        activity.start_workflow(call, at, name);
    }
    if let Some(task) = result.line("agentId").or_else(|| result.line("taskId")) {
        activity.name_task(call, &task);
    }
    if let Some(teammate) = result.object("routing").str("target").strip_prefix('@') {
        activity.wake(teammate);
    }
    if let Some(task) = result.line("backgroundTaskId") {
        activity.start_shell(call, task, at);
    } else if let Some(name) = result.line("name").filter(|_| result.str("status") == "teammate_spawned") {
        activity.name_teammate(call, name);
    } else if !result.str("status").ends_with("_launched") && !result.is_true("isAsync") {
        activity.end(call);
    }
    // Only the tools that stop a task answer with its id and a message.
    if result.has("message") {
        activity.end(&result.str("task_id"));
        activity.end(&result.str("shell_id"));
    }
}

fn message_from_teammate(prose: &str) -> bool {
    prose.lines().take(2).any(|line| line.starts_with("<teammate-message "))
}

/// A teammate tells its lead whenever it has run out of work.
fn read_teammate_messages(prose: &str, digest: &mut Digest) {
    for notice in prose.lines().filter_map(Record::parse).filter(|it| it.str("type") == "idle_notification") {
        digest.activity.end(&notice.str("from"));
    }
}

/// The real end of background work, whose tool result came at once.
fn read_notification(prose: &str, digest: &mut Digest) {
    if prose.starts_with("<task-notification>") && tag(prose, "status").is_some_and(|status| status != "running") {
        ["tool-use-id", "task-id"]
            .into_iter()
            .filter_map(|name| tag(prose, name))
            .for_each(|id| digest.activity.end(id));
    }
}

fn read_edits(record: &Record, at: Option<Millis>, digest: &mut Digest) {
    for block in record.object("message").objects("content") {
        match &*block.str("type") {
            "tool_use" => digest.edits.start(&block.str("id"), &block.str("name"), &block, "input"),
            "tool_result" if !block.is_true("is_error") => digest.edits.complete(&block.str("tool_use_id"), at),
            _ => {}
        }
    }
}

fn messages(record: &Record) -> Vec<Message> {
    if ["isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage"].iter().any(|flag| record.is_true(flag)) {
        return Vec::new();
    }
    let (at, message, attachment) = (record.time("timestamp"), record.object("message"), record.object("attachment"));
    let is_persons = |typed: &String| !message_from_teammate(typed) || record.object("origin").str("kind") == "human";
    match &*record.str("type") {
        "user" => Message::prompt(message.all_typed("content").filter(is_persons), at),
        "assistant" if message.str("model") != "<synthetic>" => Message::answer(message.all_prose("content"), at),
        // A prompt that was typed during a turn.
        "attachment" if attachment.str("type") == "queued_command" => {
            Message::prompt(attachment.all_typed("prompt").filter(is_persons), at)
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::transcript::Reader;

    fn user(content: Value, result: Value) -> Value {
        json!({"type": "user", "message": {"content": content}, "toolUseResult": result})
    }

    #[test]
    fn a_teammate_runs_until_it_is_idle_and_again_when_it_is_written_to() {
        let call = json!({"type": "tool_use", "id": "call", "name": "Agent", "input": {"description": "check cart"}});
        let idle = "Another Claude session sent a message:\n<teammate-message teammate_id=\"ann\">\n\
            {\"type\":\"idle_notification\",\"from\":\"ann\"}\n</teammate-message>";
        let mut reader = Reader::new(&FORMAT, Depth::Everything);
        let done = [
            json!({"type": "assistant", "message": {"content": [call]}}),
            user(json!([{"tool_use_id": "call"}]), json!({"status": "teammate_spawned", "name": "ann"})),
            user(idle.into(), Value::Null),
            user(json!([{"tool_use_id": "send"}]), json!({"routing": {"target": "@ann"}})),
        ]
        .map(|line| {
            reader.push(format!("{line}\n").as_bytes());
            reader.digest.activity.subagents(0)[0].done
        });
        assert_eq!(done, [false, false, true, false]);
        assert_eq!(reader.digest.activity.subagents(0)[0].kind.as_deref(), Some("teammate ann"));
        assert_eq!(reader.digest.about.first_prompt, None, "a teammate's message is not the person's");
    }

    #[test]
    fn the_folder_follows_a_worktree_and_the_pull_request_is_the_latest() {
        let mut reader = Reader::new(&FORMAT, Depth::Everything);
        let folders = [
            json!({"type": "user", "cwd": "/shop", "message": {"content": "go"}}),
            json!({"type": "worktree-state", "worktreeSession": {"worktreePath": "/shop/spike"}}),
            json!({"type": "user", "isSidechain": true, "cwd": "/helper", "message": {"content": "go"}}),
            json!({"type": "pr-link", "prNumber": 7, "prUrl": "https://example.com/7"}),
            json!({"type": "worktree-state", "worktreeSession": null}),
        ]
        .map(|line| {
            reader.push(format!("{line}\n").as_bytes());
            reader.digest.folder.clone().map(|(folder, _)| folder).unwrap_or_default()
        });
        assert_eq!(folders, ["/shop", "/shop/spike", "/shop/spike", "/shop/spike", ""]);
        assert_eq!(
            reader.digest.pull_request,
            Some(PullRequest { number: 7, url: Some("https://example.com/7".into()) })
        );
    }

    #[test]
    fn a_teammates_own_transcript_is_not_a_conversation_to_resume() {
        let mut first =
            user("<teammate-message teammate_id=\"team-lead\">\ngo\n</teammate-message>".into(), Value::Null);
        first["agentName"] = "ann".into();
        let mut reader = Reader::new(&FORMAT, Depth::Everything);
        reader.push(format!("{first}\n").as_bytes());
        assert!(reader.digest.about.is_subagent);
    }
}

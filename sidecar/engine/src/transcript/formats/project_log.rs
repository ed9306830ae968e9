//! Claude Code: a line for each content block, among many that are not messages.

use zentry_wire::Millis;
use zentry_wire::status::Subagent;

use super::{Fold, Format};
use crate::manifest::Verdict;
use crate::transcript::{Call, Depth, Digest, Record, record};

pub(super) const FORMAT: Format = Format {
    title_mark: Some("-title\""),
    hides_forks: true,
    tells_background: true,
    ..Format::log::<ProjectLog>("project-log", &["\"usage\"", "\"cost-state\""], recognises)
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
    "call-started",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "tag",
    "tools-used",
    "worktree-state",
];

/// How `user` lines begin that hold no prompt for the model.
const NOT_PROMPTS: [&str; 5] =
    ["<command-name>", "<local-command-", "<bash-", "<system-reminder>", "[Request interrupted"];

fn recognises(record: &Record) -> bool {
    match &*record.str("type") {
        "user" | "assistant" => record.raw("message").is_some_and(|message| message.starts_with('{')),
        "ai-title" | "custom-title" | "queue-operation" => true,
        kind => record.has("sessionId") && OTHER_TYPES.contains(&kind),
    }
}

#[derive(Default)]
struct ProjectLog {
    has_message: bool,
    has_custom_title: bool,
    /// Copied lines come before any of its own.
    has_own_call: bool,
}

impl Fold for ProjectLog {
    fn read(&mut self, record: &Record, digest: &mut Digest, depth: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        let kind = record.str("type");
        if matches!(&*kind, "user" | "assistant") && !std::mem::replace(&mut self.has_message, true) {
            let about = &mut digest.about;
            (about.created, about.cwd, about.is_subagent) = (at, record.path("cwd"), record.is_true("isSidechain"));
        }
        // Older versions write a subagent's lines into its parent's transcript.
        let by_subagent = record.is_true("isSidechain") && !digest.about.is_subagent;
        match &*kind {
            "assistant" => {
                self.note_maker(record, digest);
                read_answer(record, at, by_subagent, digest, depth);
            }
            "user" | "system" | "attachment" if by_subagent || depth == Depth::Tokens => {}
            "user" => read_user(record, at, digest),
            "system" if record.str("subtype") == "compact_boundary" => {
                digest.context = record.object("compactMetadata").count("postTokens");
            }
            "attachment" => read_attachment(&record.object("attachment"), digest),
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
            "ai-title" | "summary" | "system" => {}
            other => return OTHER_TYPES.contains(&other),
        }
        true
    }
}

impl ProjectLog {
    fn note_maker(&mut self, record: &Record, digest: &mut Digest) {
        if self.has_own_call {
            return;
        }
        let Some(maker) = record.line("session_id") else { return };
        self.has_own_call = maker == record.str("sessionId");
        if !self.has_own_call && !digest.named.contains(&maker) {
            digest.named.push(maker);
        }
    }
}

fn read_answer(record: &Record, at: Option<Millis>, by_subagent: bool, digest: &mut Digest, depth: Depth) {
    let message = record.object("message");
    if record.is_true("isApiErrorMessage") && !by_subagent {
        let reason = record::line(&message.prose("content")).or_else(|| record.line("error"));
        return digest.turn.end(at, Verdict::Failed, reason);
    }
    if message.str("model") == "<synthetic>" {
        return;
    }
    let keys = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    if let Some(tokens) = digest.tokens(&message.object("usage"), keys) {
        let maybe_inherited = record.has("session_id") && record.str("session_id") != record.str("sessionId");
        let key = Call::key_of(&message.str("id")).or_else(|| Call::key_of(&record.str("requestId")));
        digest.calls.record(Call { key, at, tokens, cost: 0.0, maybe_inherited, by_subagent });
        // The cost is written at exit, so a later call has outdated it.
        digest.total_cost = None;
        if !by_subagent {
            digest.context = Some(tokens.input + tokens.cache_read + tokens.cache_write);
            digest.use_model(message.line("model"));
            digest.turn.carry_on(at);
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

fn read_user(record: &Record, at: Option<Millis>, digest: &mut Digest) {
    let message = record.object("message");
    let results: Vec<Record> = message.objects("content").filter(|block| block.has("tool_use_id")).collect();
    for block in &results {
        read_tool_result(&block.str("tool_use_id"), &record.object("toolUseResult"), at, digest);
    }
    if !results.is_empty() || record.is_true("isMeta") || record.is_true("isCompactSummary") {
        return;
    }
    let prose = message.prose("content");
    if prose.starts_with("<task-notification>") {
        read_notification(&prose, digest);
        digest.start_turn(at);
    } else if prose.starts_with("[Request interrupted") {
        digest.activity.end_tools();
    } else if !NOT_PROMPTS.iter().any(|start| prose.starts_with(start)) {
        digest.prompted(&as_typed(&prose));
        digest.answers.ask(at);
        digest.start_turn(at);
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
    if let Some(task) = result.line("backgroundTaskId") {
        activity.start_shell(call, task, at);
    } else if !result.str("status").ends_with("_launched") && !result.is_true("isAsync") {
        activity.end(call);
    }
    // Only the tools that stop a task answer with its id and a message.
    if result.has("message") {
        activity.end(&result.str("task_id"));
        activity.end(&result.str("shell_id"));
    }
}

fn read_attachment(attachment: &Record, digest: &mut Digest) {
    match &*attachment.str("type") {
        "model" => digest.chosen_model = attachment.object("identity").line("modelId"),
        "queued_command" => read_notification(&attachment.prose("prompt"), digest),
        _ => {}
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

/// A prompt without the markup around a skill's command or a paste.
fn as_typed(prose: &str) -> String {
    if let Some(command) = tag(prose, "command-name").filter(|_| prose.starts_with("<command-message>")) {
        return format!("{command} {}", tag(prose, "command-args").unwrap_or_default());
    }
    let pasted = prose.trim_start().strip_prefix("<pasted_content").and_then(|rest| rest.split_once('>'));
    pasted.map_or(prose, |(_, rest)| rest.split("</pasted_content").next().unwrap_or(rest)).into()
}

fn tag<'a>(prose: &'a str, name: &str) -> Option<&'a str> {
    Some(prose.split_once(&format!("<{name}>"))?.1.split_once("</")?.0.trim())
}

//! opencode: tables of sessions, messages and parts, with JSON in their `data` columns.

use zentry_wire::status::Tokens;

use super::{Format, RecordParser, Storage};
use crate::manifest::Verdict;
use crate::transcript::{Call, Depth, Digest, Message, Record, record, sum};

pub(super) const FORMAT: Format =
    Format { storage: Storage::Database, ..Format::log::<Opencode>("message-table", &["\"tokens\""], |_| false) };

/// Id, title, folder, created, updated, whether a subagent's, first prompt, parent and whether it has messages, for the
/// sessions updated since `?1`, or for the one with the id `?2`. A synthetic part is the editor's or opencode's own.
/// A fork names no parent, but keeps the times of the messages that it copied.
pub const SESSIONS: &str = "
    SELECT s.id, CASE WHEN s.title NOT GLOB 'New session - 2*' THEN s.title END, s.directory,
        s.time_created, s.time_updated, s.parent_id IS NOT NULL,
        (SELECT CASE WHEN json_valid(data) THEN
                CASE WHEN data ->> 'type' = 'text' AND data ->> 'synthetic' IS NOT 1 THEN data ->> 'text' END
            END AS prompt FROM part
            WHERE message_id = (SELECT id FROM message WHERE session_id = s.id ORDER BY time_created, id LIMIT 1)
            AND prompt IS NOT NULL ORDER BY id LIMIT 1),
        CASE WHEN EXISTS (SELECT 1 FROM message WHERE session_id = s.id AND time_created < s.time_created) THEN
            (SELECT elder.id FROM session elder CROSS JOIN message m ON m.session_id = elder.id
                WHERE elder.time_created < s.time_created AND m.time_created =
                    (SELECT max(time_created) FROM message WHERE session_id = s.id AND time_created < s.time_created)
                ORDER BY elder.time_created LIMIT 1)
        END,
        EXISTS (SELECT 1 FROM message WHERE session_id = s.id)
    FROM session s WHERE s.time_updated >= ?1 AND (?2 IS NULL OR s.id = ?2)";

/// How many sessions updated since `?1` have their answers only in a newer table, which is not read.
pub const UNREADABLE: &str = "
    SELECT count(*) FROM session s WHERE s.time_updated >= ?1
        AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = s.id)
        AND EXISTS (SELECT 1 FROM session_message WHERE session_id = s.id AND type = 'assistant')";

/// The records that the parser reads for the session `?1`: its messages, then the parts of the last one.
pub const RECORDS: [&str; 2] = [
    "SELECT data FROM message WHERE session_id = ?1 ORDER BY time_created, id",
    "SELECT data FROM part WHERE message_id =
        (SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 1) ORDER BY id",
];

/// The finished tool calls of the session `?1` that name a file or a patch, which the parser reads for its edits.
pub const EDITS: &str = r#"
    SELECT data FROM part WHERE session_id = ?1 AND instr(data, '"completed"')
        AND (instr(data, '"filePath"') OR instr(data, '"patchText"')) ORDER BY time_created, id"#;

/// Each message of the session `?1` with each of its parts that may be text, after the first `?2`.
pub const PARTS: &str = r#"
    SELECT m.data, p.data FROM message m JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ?1 AND p.data NOT LIKE '{"type":"tool"%'
    ORDER BY m.time_created, m.id, p.id LIMIT -1 OFFSET ?2"#;

/// A text that changes whenever those records do.
pub const VERSION: &str = "
    SELECT (SELECT count(*) || ' ' || total(time_updated) FROM message WHERE session_id = ?1) || ' ' ||
        (SELECT count(*) || ' ' || total(time_updated) FROM part WHERE message_id =
            (SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 1))";

#[derive(Default)]
struct Opencode {
    /// The parts that follow are those of an answer, not of a prompt.
    ends_on_answer: bool,
}

impl RecordParser for Opencode {
    fn read(&mut self, row: &Record, digest: &mut Digest, _: Depth) -> bool {
        match &*row.str("role") {
            "user" => {
                let at = row.object("time").time("created");
                digest.start_turn(at);
                digest.answers.ask(at);
                self.ends_on_answer = false;
            }
            "assistant" => {
                read_answer(row, digest);
                self.ends_on_answer = true;
            }
            _ if row.str("type") == "text" && self.ends_on_answer => digest.answers.say("", || row.str("text")),
            _ if row.str("type") == "tool" => {
                digest.answers.retract();
                let state = row.object("state");
                if state.str("status") == "completed" {
                    digest.edits.start("", &row.str("tool"), &state, "input");
                    digest.edits.complete("", state.object("time").time("end"));
                }
                if state.str("status") == "running" {
                    digest.activity.start_tool(
                        &row.str("callID"),
                        state.object("time").time("start"),
                        row.line("tool"),
                    );
                }
            }
            _ => return row.has("type"),
        }
        true
    }
}

fn read_answer(message: &Record, digest: &mut Digest) {
    let (time, usage, error) = (message.object("time"), message.object("tokens"), message.object("error"));
    let at = time.time("created");
    let ended = time.time("completed").or(at);
    match &*error.str("name") {
        "" => digest.turn.reopen(at),
        "MessageAbortedError" => digest.turn.end(ended, Verdict::Interrupted, None),
        name => digest.turn.end(ended, Verdict::Failed, error.object("data").line("message").or(record::line(name))),
    }
    let fresh = digest.tokens(&usage, ["input", "output", "", ""]);
    let cached = digest.tokens(&usage.object("cache"), ["", "", "read", "write"]);
    if fresh.or(cached).is_none() {
        return;
    }
    let Tokens { input, output, .. } = fresh.unwrap_or_default();
    let tokens = Tokens { input, output: output + usage.count("reasoning").unwrap_or(0), ..cached.unwrap_or_default() };
    let cost = message.number("cost").unwrap_or_default();
    digest.calls.record_of(message.line("modelID"), Call { at, tokens, cost, ..Call::default() });
    // The call that compacts a conversation still carries all of it.
    digest.context = (!message.is_true("summary")).then(|| sum(tokens));
    digest.use_model(message.line("modelID"));
    digest.model.provider = message.line("providerID");
}

/// What a row of [`PARTS`] says.
pub fn messages(message: &Record, part: &Record) -> Vec<Message> {
    let at = message.object("time").time("created");
    match &*message.str("role") {
        _ if part.str("type") != "text" || part.is_true("synthetic") || message.is_true("summary") => Vec::new(),
        "user" => Message::prompt(part.typed("text"), at),
        "assistant" => Message::answer(part.str("text"), at),
        _ => Vec::new(),
    }
}

//! Claude Code's status files as its agents view leaves them. Live processes stand for its own.

use std::process::{Child, Command};

use serde_json::json;
use tempfile::TempDir;
use zentry_engine::manifest::Verdict;

use super::*;

struct Desk {
    home: TempDir,
    processes: Vec<Child>,
    group: Group,
    reader: StatusReader,
}

impl Drop for Desk {
    fn drop(&mut self) {
        for process in &mut self.processes {
            process.kill().and_then(|()| process.wait()).ok();
        }
    }
}

impl Desk {
    /// Processes 0 and 1 are in panes, and 2 and 3 run the jobs `a` and `b`.
    fn new() -> Self {
        let processes: Vec<Child> = (0..4).map(|_| Command::new("sleep").arg("600").spawn().unwrap()).collect();
        let mut desk =
            Self { home: TempDir::new().unwrap(), processes, group: Group::default(), reader: StatusReader::new(None) };
        desk.restart_sidecar();
        desk.status(0, json!({"sessionId": "old-a", "status": "idle", "parkedJobId": "a"}));
        desk.job("a", None);
        desk.job("b", None);
        desk
    }

    fn restart_sidecar(&mut self) {
        let subjects: Vec<WatchedAgent> =
            self.processes[..2].iter().map(|it| homes::subject("claude", it.id())).collect();
        self.group = Group { agent_with_jobs: Some(AgentWithJobs(subjects[0].manifest.clone())), subjects };
        self.reader = StatusReader::new(Some(self.home.path().into()));
    }

    fn write(&self, path: &str, process: usize, mut file: Value) {
        file["pid"] = self.processes[process].id().into();
        let path = self.home.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Replaced whole, so that the change shows within one tick of the file system's clock.
        std::fs::write(path.with_extension("new"), file.to_string()).unwrap();
        std::fs::rename(path.with_extension("new"), path).unwrap();
    }

    fn status(&self, process: usize, file: Value) {
        self.write(&format!("sessions/{}.json", self.processes[process].id()), process, file);
    }

    fn job(&self, id: &str, watched_at: Option<u64>) {
        let mut file = json!({"sessionId": format!("live-{id}"), "status": "busy", "jobId": id});
        if watched_at.is_none() {
            file["unwatched"] = true.into();
        }
        let process = if id == "a" { 2 } else { 3 };
        self.status(process, file);
        let path = self.home.path().join(format!("sessions/{}.json", self.processes[process].id()));
        let written = std::time::UNIX_EPOCH + Duration::from_millis(watched_at.unwrap_or(0));
        std::fs::File::open(path).unwrap().set_modified(written).unwrap();
    }

    fn attach(&self, pane: usize, job: &str, at: u64) {
        self.write(&format!("daemon/attach-journal/{pane}.json"), pane, json!({"startedAtEpochMs": at}));
        self.job(job, Some(at + 30));
    }

    fn shown(&mut self) -> Vec<&str> {
        self.reader.poll(self.group.clone());
        self.reader.followed.iter().map(|known| known.told.conversation.as_ref().map_or("", |it| &it.0)).collect()
    }
}

#[test]
fn a_pane_that_moved_its_conversation_to_the_background_has_that_ones_id_and_state() {
    let mut desk = Desk::new();
    let is_working = |fact: &Fact| matches!(fact, Fact::StateReport { state_report: Some(it), .. } if it.verdict == Verdict::Working);
    assert!(desk.reader.poll(desk.group.clone()).iter().any(is_working));
    assert_eq!(desk.shown(), ["live-a", ""]);
    desk.attach(0, "a", 10_000);
    assert_eq!(desk.shown(), ["live-a", ""]);
}

#[test]
fn a_pane_that_opens_another_job_has_that_one_though_its_file_still_names_the_first() {
    let mut desk = Desk::new();
    desk.attach(0, "b", 10_000);
    assert_eq!(desk.shown(), ["live-b", ""]);
    desk.attach(1, "a", 20_000);
    assert_eq!(desk.shown(), ["live-b", "live-a"]);
    desk.job("a", Some(90_000));
    desk.job("b", Some(90_000));
    assert_eq!(desk.shown(), ["live-b", "live-a"], "later changes of state do not move them");
    desk.restart_sidecar();
    assert_eq!(desk.shown(), ["", ""], "nothing tells them apart now");
    desk.job("a", None);
    desk.shown();
    desk.attach(1, "a", 120_000);
    assert_eq!(desk.shown(), ["live-b", "live-a"], "one by its time, and the other as the one left over");
}

#[test]
fn a_job_whose_process_has_gone_leaves_only_its_record() {
    let mut desk = Desk::new();
    desk.processes[2].kill().and_then(|()| desk.processes[2].wait()).unwrap();
    assert_eq!(desk.shown(), ["", ""]);
    desk.write("jobs/a/state.json", 2, json!({"sessionId": "first", "resumeSessionId": "after-clear"}));
    assert_eq!(desk.shown(), ["after-clear", ""]);
}

#[test]
fn jobs_are_listed_with_no_pane_and_without_the_spare_ones() {
    let mut desk = Desk::new();
    desk.group.subjects.clear();
    desk.status(3, json!({"sessionId": "unused", "status": "idle", "jobId": "b", "spare": true}));
    desk.write("jobs/a/state.json", 2, json!({"name": "", "intent": "mend\u{1b} the cart"}));
    let facts = desk.reader.poll(desk.group.clone());
    let [Fact::Jobs { jobs, .. }] = &facts[..] else { panic!("{facts:?}") };
    let [job] = &jobs[..] else { panic!("{jobs:?}") };
    assert_eq!((job.topic.as_deref(), job.conversation.as_deref()), (Some("mend the cart"), Some("live-a")));
    let home = format!("CLAUDE_CONFIG_DIR={}", desk.home.path().display());
    assert_eq!(job.attach, ["env", &home, "claude", "attach", "a"]);
}

#[test]
fn a_moved_conversation_keeps_its_old_id_until_the_new_one_has_a_transcript() {
    let mut desk = Desk::new();
    desk.write("jobs/a/state.json", 2, json!({"sessionId": "live-a", "movedFromSessionId": "old-a"}));
    assert_eq!(desk.shown(), ["old-a", ""]);
    let transcript = desk.home.path().join("projects/shop/live-a.jsonl");
    std::fs::create_dir_all(transcript.parent().unwrap()).unwrap();
    std::fs::write(&transcript, "{\"type\":\"ai-title\",\"aiTitle\":\"Cart\"}\n").unwrap();
    assert_eq!(desk.shown(), ["old-a", ""], "a title alone is no transcript");
    std::fs::write(transcript, "{\"type\":\"user\",\"cwd\":\"/shop\",\"message\":{\"content\":\"go\"}}\n").unwrap();
    assert_eq!(desk.shown(), ["live-a", ""]);
    desk.status(2, json!({"sessionId": "cleared", "status": "idle", "jobId": "a", "unwatched": true}));
    assert_eq!(desk.shown(), ["cleared", ""]);
}

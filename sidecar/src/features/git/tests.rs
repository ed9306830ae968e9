//! One checkout's readings, with agents that are only described.

use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;
use zentry_engine::fact::ProcessId;
use zentry_engine::transcript::{Edit, Observation};
use zentry_engine::work::AgentWork;
use zentry_git::Checkout;
use zentry_platform::clock;
use zentry_wire::git::{Review, Since};
use zentry_wire::status::Turn;
use zentry_wire::{Millis, PaneKey};

use super::checkout::WatchedCheckout;
use super::places::Clues;

struct Scene {
    folder: TempDir,
    watched: WatchedCheckout,
    agents: Vec<AgentWork>,
}

fn sh(folder: &TempDir, script: &str) {
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &format!("mkdir -p shop; cd shop; {script}")])
        .current_dir(folder)
        .env("GIT_CONFIG_GLOBAL", "/dev/null");
    assert!(shell.status().unwrap().success(), "{script}");
}

fn agent(pid: u32) -> AgentWork {
    let (id, process) = (PaneKey { server: 1, pane: pid }.into(), ProcessId { pid, start: 1 });
    AgentWork { id, process, started: Some(clock::now()), ..AgentWork::default() }
}

impl Scene {
    fn new(agents: u32) -> Self {
        let folder = TempDir::new().unwrap();
        sh(&folder, "git init -q -b trunk; git config user.name A; git config user.email a@example.com");
        sh(&folder, "touch a b c; git add .; git commit -qm first");
        let watched = Self::watch(&folder, "shop");
        Self { folder, watched, agents: (1..=agents).map(agent).collect() }
    }

    fn watch(folder: &TempDir, name: &str) -> WatchedCheckout {
        WatchedCheckout::new(Checkout::find(&folder.path().join(name)).unwrap().unwrap(), folder.path().join("store"))
    }

    /// A time after every change so far, and before every later one, by the clock that files get their times from.
    fn tick(&self) -> Millis {
        let (probe, time) = (self.folder.path().join("tick"), clock::now() + 1);
        while std::fs::write(&probe, "x").and_then(|()| probe.metadata()?.modified()).map(clock::millis).unwrap()
            <= time
        {}
        time
    }

    fn refresh(&mut self) {
        self.watched.refresh(&self.agents).unwrap();
    }

    fn start_turn(&mut self, agent: usize) {
        self.agents[agent].turn = Some(Turn { started: self.tick(), ended: None, outcome: None });
    }

    fn end_turn(&mut self, agent: usize) {
        self.agents[agent].turn.as_mut().unwrap().ended = Some(clock::now());
        self.refresh();
    }

    fn review(&mut self, agent: usize, since: Since) -> Review {
        self.watched.review(&self.agents, &self.agents[agent].id, since).unwrap()
    }

    fn paths(&mut self, agent: usize, since: Since) -> Vec<String> {
        self.review(agent, since).files.into_iter().map(|file| file.path).collect()
    }

    fn changed(&self, agent: usize) -> Vec<&str> {
        self.watched.report.as_ref().unwrap().changed[&self.agents[agent].id].iter().map(String::as_str).collect()
    }
}

#[test]
fn a_turn_that_is_noticed_after_its_first_edit_still_has_it_and_not_the_users() {
    let mut scene = Scene::new(1);
    scene.refresh();
    sh(&scene.folder, "echo user > a");
    scene.start_turn(0);
    sh(&scene.folder, "echo agent > b");
    scene.end_turn(0);
    sh(&scene.folder, "echo user > c");
    assert_eq!(scene.paths(0, Since::Turn), ["b"]);
    assert_eq!(scene.review(0, Since::Start).notes, ["Changed outside the agent's turns: a, c"]);
    scene.refresh();
    assert_eq!(scene.changed(0), ["b"]);
}

#[test]
fn a_transcript_that_comes_late_moves_the_turns_start_back_to_the_prompt() {
    let mut scene = Scene::new(1);
    scene.refresh();
    sh(&scene.folder, "echo user > a");
    let prompted = scene.tick();
    sh(&scene.folder, "echo agent > b");
    scene.start_turn(0);
    scene.refresh();
    scene.agents[0].transcript = Some(Arc::new(Observation { turn_started: Some(prompted), ..Observation::default() }));
    assert_eq!(scene.paths(0, Since::Turn), ["b"]);
}

#[test]
fn an_agent_first_seen_at_work_has_its_edits_and_one_seen_much_later_has_a_note() {
    let mut scene = Scene::new(1);
    sh(&scene.folder, "echo user > a");
    scene.start_turn(0);
    sh(&scene.folder, "echo agent > b");
    assert_eq!(scene.paths(0, Since::Start), ["b"]);
    scene.agents = vec![AgentWork { started: Some(1), ..agent(2) }];
    assert!(scene.review(0, Since::Start).notes[0].contains("already running"));
}

#[test]
fn a_worktree_that_the_agent_made_counts_from_its_creation() {
    let mut scene = Scene::new(1);
    scene.agents[0].started = Some(1);
    sh(&scene.folder, "git worktree add -q ../work; cd ../work; echo x > a; git commit -qam x; echo x > b");
    scene.watched = Scene::watch(&scene.folder, "work");
    assert_eq!(scene.paths(0, Since::Review), ["a", "b"]);
    scene.refresh();
    sh(&scene.folder, "git merge -q work");
    assert!(scene.watched.has_moved());
    scene.refresh();
    assert_eq!((scene.changed(0), scene.watched.has_moved()), (vec!["b"], false));
}

#[test]
fn of_two_agents_at_work_in_one_checkout_only_the_transcripts_tell_who_did_what() {
    let mut scene = Scene::new(2);
    scene.refresh();
    scene.start_turn(0);
    scene.start_turn(1);
    sh(&scene.folder, "echo x > a; echo x > b; ln -s shop ../link");
    let edit = |name: &str, at| Edit { path: scene.folder.path().join(name).display().to_string(), at: Some(at) };
    let edited = vec![edit("shop/b", 1), edit("link/a", clock::now()), edit("elsewhere", clock::now())];
    scene.agents[0].transcript = Some(Arc::new(Observation { edited, ..Observation::default() }));
    scene.end_turn(0);
    scene.end_turn(1);
    assert_eq!((scene.changed(0), scene.changed(1)), (vec!["a"], vec![]));
    let mut accounted =
        |agent| scene.review(agent, Since::Turn).files.iter().map(|file| file.in_transcript).collect::<Vec<_>>();
    assert_eq!([accounted(0), accounted(1)], [[Some(true), Some(false)], [None, None]]);
}

#[test]
fn a_resumed_conversation_keeps_its_mark_and_a_new_one_starts_anew() {
    let mut scene = Scene::new(1);
    scene.agents[0].conversation = Some("one".into());
    scene.refresh();
    sh(&scene.folder, "echo x > a");
    let shown = scene.review(0, Since::Review).snapshot;
    assert!(scene.watched.mark(&scene.agents, &scene.agents[0].id, "0123").is_err());
    scene.watched.mark(&scene.agents, &scene.agents[0].id, &shown).unwrap();
    sh(&scene.folder, "echo x > b");

    (scene.watched, scene.agents) = (Scene::watch(&scene.folder, "shop"), vec![agent(2)]);
    assert_eq!(scene.paths(0, Since::Review), [""; 0]);
    scene.agents[0].conversation = Some("one".into());
    assert_eq!(scene.paths(0, Since::Review), ["b"]);
    assert_eq!(scene.paths(0, Since::Start), ["a", "b"]);
    assert!(!scene.review(0, Since::Start).shared);
}

#[test]
fn a_base_that_is_configured_later_is_noticed() {
    let mut scene = Scene::new(1);
    scene.refresh();
    sh(&scene.folder, "git branch release; git config branch.trunk.zentry-base release");
    assert!(scene.watched.has_moved());
    scene.refresh();
    assert_eq!(scene.watched.report.unwrap().status.base.as_deref(), Some("release"));
}

#[test]
fn a_baseline_that_git_has_dropped_gives_way_to_the_base() {
    let mut scene = Scene::new(1);
    scene.refresh();
    sh(
        &scene.folder,
        "git commit -q --amend -m x; git reflog expire --expire=now --all; git gc -q --prune=now; echo x > a",
    );
    let review = scene.review(0, Since::Review);
    assert_eq!((review.since, review.files.len()), (Since::Base, 1));
    assert!(review.notes[0].contains("no longer in the repository"), "{:?}", review.notes);
}

#[test]
fn a_transcripts_folder_is_followed_except_into_a_repository_inside() {
    let scene = Scene::new(0);
    sh(&scene.folder, "git worktree add -q inside; git init -q nested; git init -q ../other");
    let top = scene.folder.path().canonicalize().unwrap();
    for (named, root) in [("shop/inside", "shop/inside"), ("other", "other"), ("shop/nested", "shop"), ("gone", "shop")]
    {
        let transcript = Observation { folder: Some(top.join(named).display().to_string()), ..Observation::default() };
        let work =
            AgentWork { cwd: top.join("shop").display().to_string(), transcript: Some(transcript.into()), ..agent(1) };
        assert_eq!(Clues::of(&work).checkout().unwrap().unwrap().root, top.join(root), "{named}");
    }
}

#[test]
fn marking_one_turn_leaves_the_files_of_the_turns_before_it_to_be_reviewed() {
    let mut scene = Scene::new(1);
    scene.refresh();
    for edits in ["echo one | tee a > b; git commit -qm one a", "echo two | tee -a b > c"] {
        scene.start_turn(0);
        sh(&scene.folder, edits);
        scene.end_turn(0);
    }
    for (since, shown, left) in [(Since::Turn, ["b", "c"], &["a", "b"][..]), (Since::Review, ["a", "b"], &[])] {
        assert_eq!(scene.paths(0, since), shown);
        let snapshot = scene.review(0, since).snapshot;
        scene.watched.mark(&scene.agents, &scene.agents[0].id, &snapshot).unwrap();
        assert_eq!(scene.paths(0, Since::Review), left);
    }
}

#[test]
fn a_file_that_was_squashed_into_the_base_can_no_longer_collide() {
    let mut scene = Scene::new(1);
    sh(&scene.folder, "git worktree add -q ../work");
    scene.watched = Scene::watch(&scene.folder, "work");
    scene.refresh();
    sh(&scene.folder, "cd ../work; echo x > a; git commit -qam x; echo x > b");
    scene.refresh();
    assert_eq!(scene.changed(0), ["a", "b"]);
    sh(&scene.folder, "git merge -q --squash work; git commit -qm squash");
    scene.refresh();
    assert_eq!(scene.changed(0), ["b"]);
}

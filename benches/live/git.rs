//! Ten agents in a repository of 100,000 files, or of `ZENTRY_BENCH_FILES`.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use zentry_git::{Checkout, Shadow};
use zentry_test_support::{Sandbox, results, sandbox, until, usage};

use crate::fleet::{Fleet, Host, Shape};
use crate::tap::Tap;

const RUNS: usize = 20;
const DIALOGS: usize = 40;
/// Until then, the sidebar counts an agent's age in seconds.
const MINUTE: Duration = Duration::from_secs(61);
const WINDOW: Duration = Duration::from_secs(20);

pub fn run() {
    let files = std::env::var("ZENTRY_BENCH_FILES").map_or(100_000, |count| count.parse().unwrap());
    let sandbox = sandbox!();
    for number in 0..files {
        let folder = sandbox.path(&format!("shop/{}/{}", number / 2500, number / 50 % 50));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(number.to_string()), format!("{number}\n")).unwrap();
    }
    // A commit of this size starts a `git gc`, which must end before anything is measured.
    sandbox.write(".config/git/config", "[gc]\nautoDetach = false\n[maintenance]\nautoDetach = false\n");
    sandbox.init_repository();
    // Git reads a file again for as long as it is no older than the index.
    sandbox.sh("sleep 2; git status");
    snapshots(&sandbox, files);

    let fleet = Fleet::start(&sandbox, Host::Zentry, "a", Shape { working: 0, idle: 10, shells: 1, tabs: 11 });
    let on_rows = |count| {
        let look = || sandbox.agents().iter().filter(|agent| agent["git"].is_object()).count();
        until("git on the rows", look, |seen| *seen == count)
    };
    on_rows(10);
    let repository = || sandbox.sh("find .git | sort | cksum; find .git -type f | sort | xargs cat | cksum");
    let untouched = repository();
    sleep(MINUTE);
    // Each reading writes this file.
    let last_reading = || sandbox.sh("cksum ~/.local/state/zentry/git/*/baselines.json");
    let (before, watching) = (last_reading(), cpu_at_rest(&sandbox));
    let is_still = last_reading() == before;
    results::row("git: 10 agents at rest, readings", "none", if is_still { "none" } else { "some" }, is_still);
    let watch = |is_on: bool| {
        sandbox.write(".config/zentry/config.toml", format!("[git]\nwatch = {is_on}\n"));
        on_rows(if is_on { 10 } else { 0 });
    };
    watch(false);
    let added = watching.zip(cpu_at_rest(&sandbox)).map(|(with, without)| with - without);
    results::at_most("git: 10 agents at rest, sidecar's extra CPU", 0.05, added, " points");
    watch(true);

    long_diff(&sandbox, &fleet);
    let mut tap = Tap::new(&sandbox, &fleet.client);
    let with = dialogs(&sandbox, &fleet, &mut tap);
    let is_equal = repository() == untouched;
    results::row(
        "git: .git after 40 reviews and 20 turns",
        "equal",
        if is_equal { "equal" } else { "differs" },
        is_equal,
    );
    watch(false);
    let without = dialogs(&sandbox, &fleet, &mut tap);
    let [with, without] = [with, without].map(|times| [50, 95].map(|percent| results::percentile_ms(&times, percent)));
    let result = format!("p50 {:.0}, p95 {:.0} ms; without, {:.0} and {:.0}", with[0], with[1], without[0], without[1]);
    results::row(
        "git: a dialog to the sidebar, amid snapshots",
        "p50 within 10%",
        &result,
        with[0] <= without[0] * 1.1,
    );
}

fn time(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

/// Each follows an edit of ten files, and every other one a change of the index too.
fn snapshots(sandbox: &Sandbox, files: usize) {
    let checkout = Checkout::find(&sandbox.path("shop")).unwrap().unwrap();
    let round = |round: usize| {
        sandbox.sh(&format!("for file in 0/0/?; do echo {round} >> $file; done"));
        if round.is_multiple_of(2) {
            sandbox.sh("git add 0/0/0");
        }
        let snapshot = time(|| {
            let shadow = Shadow::open(&sandbox.path("store"), &checkout).unwrap();
            shadow.save(&shadow.snapshot().unwrap()).unwrap();
        });
        let mut status = sandbox.command("git");
        (snapshot, time(|| assert!(status.args(["--no-optional-locks", "status"]).output().unwrap().status.success())))
    };
    let (snapshots, statuses): (Vec<_>, Vec<_>) = (0..RUNS).map(round).unzip();
    let [snapshot, status] = [snapshots, statuses].map(|times| results::percentile_ms(&times, 50));
    let result = format!("{snapshot:.0} ms, {:.2} times {status:.0} ms", snapshot / status);
    let case = format!("git: a snapshot of {files} files");
    results::row(&case, "at most twice git status", &result, snapshot <= 2.0 * status);
}

fn cpu_at_rest(sandbox: &Sandbox) -> Option<f64> {
    usage::cpu_percent([&[sandbox.sidecar_pid().unwrap()]], || sleep(WINDOW))[0]
}

fn long_diff(sandbox: &Sandbox, fleet: &Fleet<'_>) {
    let agent = &fleet.idle[0];
    let target = agent.be(sandbox, "working")["id"].as_str().unwrap().to_owned();
    sandbox.sh("for file in 0/1/*; do seq 200 >> $file; done");
    agent.tell("idle");
    agent.expect(sandbox, "done");
    for since in ["turn", "review"] {
        let review = || assert!(sandbox.zentry(&["review", &target, "--since", since]).stdout.len() > 40_000);
        let times: Vec<_> = (0..RUNS).map(|_| time(review)).collect();
        results::times(&format!("git: a diff of 10,000 lines, --since {since}"), 50, 200, &times);
    }
}

/// Another agent starts or ends a turn just before each, so that a snapshot is being taken.
fn dialogs(sandbox: &Sandbox, fleet: &Fleet<'_>, tap: &mut Tap) -> Vec<Duration> {
    let (asker, others) = fleet.idle.split_first().unwrap();
    asker.be(sandbox, "working");
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |round: usize| {
        tap.wait_for(|screen| !screen.contains("◆ claude"));
        others[round / 2 % others.len()].tell(["working", "idle"][round % 2]);
        tap.rest(Duration::from_millis(random.u64(50..400)));
        let told = Instant::now();
        asker.tell("blocked make");
        tap.wait_for(|screen| screen.contains("◆ claude"));
        asker.tell("working");
        tap.drawn - told
    };
    (0..DIALOGS).map(sample).collect()
}

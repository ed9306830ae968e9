//! Faults of the machine. Each is confined to the test's own processes, by a preloaded library or a user namespace.

use std::process::Command;
use std::{env, fs};

use zentry_test_support::{Sandbox, Signal, checkout, sandbox, signal, until};

use crate::scene::Scene;

/// Runs the calling test again, in a user and a mount namespace of its own, where it runs `body`.
pub fn in_namespace(body: impl FnOnce()) {
    const OUTER: &str = "ZENTRY_TEST_OUTER_NAMESPACE";
    let own = fs::read_link("/proc/self/ns/user").unwrap();
    if let Some(outer) = env::var_os(OUTER) {
        assert_ne!(own, outer, "this would change the machine's own limits");
        return body();
    }
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--mount"]).arg(env::current_exe().unwrap()).env(OUTER, own);
    let output = again.args(["--exact", std::thread::current().name().unwrap()]).output().unwrap();
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).concat();
    assert!(said.contains("ok. 1 passed"), "this test needs user namespaces, and in one it said:\n{said}");
}

#[track_caller]
fn run(sandbox: &Sandbox, script: &str) {
    let output = sandbox.command("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Its clock is off by the seconds in the file `offset`.
pub fn sandbox_with_clock() -> Sandbox {
    let mut sandbox = sandbox!();
    sandbox.write("set_clock.c", fs::read(checkout().join("tests/faults/set_clock.c")).unwrap());
    run(&sandbox, "cc -shared -fPIC -o ~/set_clock.so ~/set_clock.c");
    sandbox.set_variable("LD_PRELOAD", sandbox.path("set_clock.so"));
    sandbox.set_variable("CLOCK_OFFSET", sandbox.path("offset"));
    sandbox
}

#[test]
fn a_clock_that_jumps_either_way_sticks_no_state() {
    const HOUR: u64 = 3_600_000;
    let sandbox = sandbox_with_clock();
    let mut scene = Scene::new(&sandbox);
    let pid = sandbox.sidecar_pid().unwrap();

    sandbox.write("offset", "7200");
    scene.client.expect_sidebar("2h ⋮");
    scene.expect_nothing_lost();

    sandbox.write("offset", "-3600");
    scene.expect_successor(pid);
    let after = scene.states();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64 - HOUR;
    for (known, agent) in scene.known.iter_mut().zip(&after) {
        assert!(agent["since"].as_u64().unwrap() <= now, "{agent}");
        known["since"] = agent["since"].clone();
    }
    scene.expect_recovered();
}

/// Small disks for the runtime and state folders.
pub struct Disks<'a>(&'a Sandbox);

impl<'a> Disks<'a> {
    const EACH: &'static str = "for disk in ~/run/zentry ~/.local/state/zentry; do";

    pub fn mount(sandbox: &'a Sandbox) -> Self {
        run(sandbox, &format!("{} mkdir -p $disk; mount -t tmpfs -o size=256k,mode=700 none $disk; done", Self::EACH));
        Self(sandbox)
    }

    pub fn fill(&self) {
        run(self.0, &format!("{} while cat /dev/zero >> $disk/filler; do :; done; done", Self::EACH));
    }

    pub fn make_room(&self) {
        run(self.0, &format!("{} rm $disk/filler; done", Self::EACH));
    }
}

impl Drop for Disks<'_> {
    fn drop(&mut self) {
        self.0.zentry(&["sidecar", "stop"]);
        self.0.command("sh").args(["-c", &format!("{} umount -l $disk; done", Self::EACH)]).output().ok();
    }
}

#[test]
fn a_full_disk_loses_nothing_even_through_a_restart() {
    in_namespace(|| {
        let sandbox = sandbox!();
        let disks = Disks::mount(&sandbox);
        let mut scene = Scene::new(&sandbox);
        let roster = || sandbox.read(".local/state/zentry/agents.json");
        until("the roster saved", roster, |roster| roster.contains("builder"));
        disks.fill();
        assert!(fs::write(sandbox.path("run/zentry/probe"), "x").is_err());

        scene.expect_live();
        sandbox.json(&["agent", "name", "work:3.0", "tester"]);
        scene.known = scene.states();
        let pid = sandbox.sidecar_pid().unwrap();
        signal(pid, Signal::KILL);
        scene.expect_successor(pid);
        scene.expect_nothing_lost();
        scene.hooked.finish_turn(&sandbox);
        scene.expect_alerts(&["busy,blocked", "hooked,done", "hooked,done"]);

        disks.make_room();
        until("the roster saved once there is room", roster, |roster| roster.contains("tester"));
    });
}

#[test]
fn a_read_only_state_folder_and_a_roster_that_was_set_aside_are_told_everywhere() {
    in_namespace(|| {
        let sandbox = sandbox!();
        let expect_told = |words: &str, in_sidebar: &str| {
            let client = sandbox.attach("work");
            until("a warning", || sandbox.json(&["status"])["warnings"].to_string(), |said| said.contains(words));
            assert!(String::from_utf8(sandbox.zentry(&["doctor"]).stdout).unwrap().contains(words));
            client.expect_sidebar(in_sidebar);
        };
        sandbox.write(".local/state/zentry/agents.json", "{damaged");
        expect_told("cannot read agents.json; it is set aside", "cannot read");
        run(&sandbox, "zentry sidecar stop; mount -t tmpfs -o ro,mode=700 none ~/.local/state/zentry");
        let _disks = Disks(&sandbox);
        expect_told("nothing is saved, so no agent can be restored", "nothing is saved");
    });
}

#[test]
fn with_no_inotify_watches_or_instances_left_timers_find_everything() {
    in_namespace(|| {
        let limit = |name: &str| fs::write(format!("/proc/sys/user/max_inotify_{name}"), "0").unwrap();
        limit("watches");
        let sandbox = sandbox!();
        let scene = Scene::new(&sandbox);
        let pid = sandbox.sidecar_pid().unwrap();
        let descriptors = fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap().flatten();
        let mut descriptors = descriptors.filter_map(|descriptor| fs::read_to_string(descriptor.path()).ok());
        assert!(!descriptors.any(|info| info.contains("inotify wd:")));

        limit("instances");
        signal(pid, Signal::KILL);
        scene.expect_successor(pid);
        assert!(sandbox.log().contains("cannot watch folders"));
        scene.expect_recovered();
        sandbox.write(".config/zentry/config.toml", "[keys]\nswitcher = 'Alt e'\nnext = 'Alt w'\n");
        scene.client.expect_sidebar("Alt e inbox");
        sandbox.tabs(&["pane".into(), sandbox.stand_in("late").pane()]);
        let _other = sandbox.attach("other");
        scene.client.expect_sidebar("@other");
    });
}

//! Facts in any order. [`World::wait`] checks that each step at a deadline moves it on.

use fastrand::Rng;
use zentry_engine::fact::{Fact, SelfReport};
use zentry_engine::manifest::Verdict;
use zentry_engine::witness::{Source, StateReport};
use zentry_wire::Action;
use zentry_wire::request::Reported;

use crate::world::{CATALOG, SERVER, World, id, job, key};

const JOBS: [&[&str]; 6] = [&[], &["toy"], &["toy"], &["ssh host"], &["ssh host toy"], &["make"]];
const SCREENS: [&str; 9] = ["", "$", "READY", "toy READY", "toy BUSY", "ASKS 模\x1b", "BROKE", "STOPPED", "OVERLAY"];

fn happen(world: &mut World, random: &mut Rng) {
    let number = random.u32(1..=2);
    let (pane, index) = (key(number), number as usize - 1);
    match random.u8(..16) {
        0 | 1 => {
            let mut tree = job(random.choice(JOBS).unwrap());
            if random.u8(..5) == 0 {
                (tree.foreground, tree.processes.last_mut().unwrap().stopped) = (1, true);
            }
            world.step([Fact::Processes { pane, tree: Some(tree).filter(|_| random.u8(..8) > 0) }]);
        }
        2..5 => world.show(number, random.choice(SCREENS).unwrap()),
        5..9 => {
            let verdicts = [Verdict::Working, Verdict::Idle, Verdict::Blocked, Verdict::Failed, Verdict::Interrupted];
            let at = world.now + 1000 - random.u64(..3000);
            let state_report =
                verdicts.get(random.usize(..7)).map(|&verdict| StateReport { verdict, at, detail: None });
            let source =
                random.choice([Source::StatusFile, Source::StatusFile, Source::EventLog, Source::Hook]).unwrap();
            world.step([Fact::StateReport { pane, process: id(2), source, state_report }]);
        }
        9 => world.resurvey(|survey| {
            survey.watched = (1..=2).filter(|_| random.u8(..3) == 0).collect();
            survey.tabs[index].bell = random.bool();
            (survey.panes[index].exited, survey.panes[index].tab) = (random.u8(..5) == 0, random.u32(1..=2));
        }),
        10 => {
            let actions =
                [Action::MarkUnread, Action::MarkRead, Action::Wake, Action::Snooze { minutes: random.u32(..2) }];
            world.act(number, random.choice(actions).unwrap());
        }
        11 => {
            let others =
                [Fact::Output { pane }, Fact::SessionStalled { server: SERVER }, Fact::Output { pane: key(9) }];
            world.step(random.choice(others));
        }
        12 if random.u8(..4) == 0 => world.step([Fact::Manifests(Box::new(CATALOG.clone()))]),
        12 => {
            let state = random.choice([Reported::Working, Reported::Blocked, Reported::Done, Reported::Clear]).unwrap();
            world
                .step([Fact::Report { pane, report: SelfReport { state, message: None, name: "job".into(), job: 2 } }]);
        }
        _ => world.wait(random.choice([1, 300, 2000, 70_000]).unwrap()),
    }
}

#[test]
fn random_facts_never_panic_and_every_deadline_passes() {
    for seed in 0..400 {
        println!("seed {seed}");
        let (mut world, mut random) = (World::agents(2), Rng::with_seed(seed));
        for _ in 0..150 {
            happen(&mut world, &mut random);
        }
        world.wait(3_600_000);
        assert_eq!(world.engine.deadline(), None);
        assert!(world.engine.entries().iter().all(|entry| entry.attention || !entry.unseen));
    }
}

#[test]
fn a_step_that_leaves_the_affected_panes_alone_changes_nothing() {
    let (mut alike, mut unlike) = (0, 0);
    for seed in 0..200 {
        let (mut world, mut random) = (World::agents(2), Rng::with_seed(seed));
        for _ in 0..100 {
            happen(&mut world, &mut random);
            world.step([]);
            let (pane, mut survey) = (key(random.u32(1..=2)), world.survey.clone());
            survey.panes[0].title = random.choice(["", "toy"]).unwrap().into();
            survey.tabs[0].bell ^= random.u8(..4) == 0;
            let screen = Fact::Screen { pane, text: random.choice(SCREENS).unwrap().into() };
            let fact = random
                .choice([screen, Fact::Output { pane }, Fact::SessionListing { server: SERVER, survey }])
                .unwrap();
            let Some(affected) = world.engine.affected_panes(world.now, std::slice::from_ref(&fact)) else { continue };
            let told = |world: &World| (world.engine.entries(), world.engine.interest(), world.engine.memory());
            let (snapshots, before) = (world.engine.snapshots(&affected), told(&world));
            world.step([fact]);
            if snapshots == world.engine.snapshots(&affected) {
                assert_eq!(told(&world), before, "seed {seed}");
                alike += 1;
            } else {
                unlike += 1;
            }
        }
    }
    assert!(alike > 1000 && unlike > 1000, "{alike} and {unlike}");
}

use std::time::Duration;

use tokio::join;
use tokio::time::sleep;
use zentry_wire::caller::TakeBack;
use zentry_wire::script::{Lock, Unlock};
use zentry_wire::{Code, EntryId};

use crate::runtime::Handle;
use crate::runtime::fake::{caller, with_session};
use crate::state::control::TAKEOVER_COOLDOWN;

async fn lock(handle: &Handle, who: &str) -> Result<bool, Code> {
    let lease = handle.call(&caller(who), Lock { target: "%1".into(), seconds: Some(60.0) }).await;
    lease.map(|lease| lease.input_locked).map_err(|error| error.code)
}

#[test]
fn of_two_locks_at_once_one_wins_until_its_lease_runs_out() {
    with_session(async |handle, host| {
        assert_eq!(join!(lock(handle, "a"), lock(handle, "b")), (Ok(true), Err(Code::PaneLocked)));
        sleep(Duration::from_secs(59)).await;
        assert_eq!((lock(handle, "b").await, host.agent(1).is_held), (Err(Code::PaneLocked), true));
        sleep(Duration::from_secs(2)).await;
        assert!(!host.agent(1).is_held);
        assert_eq!(lock(handle, "b").await, Ok(true));
    });
}

#[test]
fn the_end_of_one_hold_does_not_release_the_next() {
    with_session(async |handle, host| {
        lock(handle, "a").await.unwrap();
        handle.call(&caller("a"), Unlock { target: "%1".into() }).await.unwrap();
        assert_eq!(lock(handle, "b").await, Ok(true));
        for _ in 0..200 {
            assert!(host.agent(1).is_held);
            sleep(Duration::from_millis(5)).await;
        }
    });
}

#[test]
fn a_pane_that_was_taken_back_is_left_to_its_person_for_a_while() {
    with_session(async |handle, host| {
        lock(handle, "a").await.unwrap();
        handle.call(&caller("person"), TakeBack { id: EntryId::from(host.key(1)).into() }).await.unwrap();
        sleep(TAKEOVER_COOLDOWN - Duration::from_secs(1)).await;
        assert_eq!((lock(handle, "a").await, host.agent(1).is_held), (Err(Code::ControlTaken), false));
        sleep(Duration::from_secs(1)).await;
        assert_eq!(lock(handle, "a").await, Ok(true));
    });
}

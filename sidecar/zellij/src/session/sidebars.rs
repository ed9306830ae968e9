//! Carries out a change to how a session's sidebars look.

use std::collections::BTreeSet;

use anyhow::Result;
use zentry_wire::sidebar::{Sidebar, SidebarChange};
use zentry_wire::{Code, Error};

use super::arrange::{Arranger, Width};
use super::instances::Instances;
use super::server::Server;
use crate::layout::rearrange;

/// Widths are judged by the sidebar in the tab of `from_pane`, or else in a tab in front.
pub async fn change(
    server: &mut Server,
    instances: &mut Instances,
    arranger: &mut Arranger,
    change: SidebarChange,
    from_pane: Option<u32>,
) -> Result<Result<Sidebar, Error>> {
    server.refresh().await?;
    let near = from_pane.or_else(|| server.observer.pane_near(None));
    let tab = near.and_then(|pane| server.observer.tab_of_pane(pane)).map(|tab| tab.tab_id);
    let panes = server.connection.pane_details().await?;
    let sidebar = panes.iter().filter(|pane| rearrange::is_sidebar(pane)).max_by_key(|pane| Some(pane.tab_id) == tab);
    let width = sidebar.map(|sidebar| arranger.chosen.unwrap_or(Width::of(sidebar)));
    match (change, width) {
        (SidebarChange::Toggle | SidebarChange::Shrink | SidebarChange::Widen, None) => {
            let remedy = "this session has no docked sidebar; start a session with `zentry`, or run `zentry setup`";
            return Ok(Err(Error::new(Code::TargetNotFound, remedy)));
        }
        (SidebarChange::Shrink, _) | (SidebarChange::Toggle, Some(Width::Wide)) => arranger.choose(Width::Strip, tab),
        (SidebarChange::Widen | SidebarChange::Toggle, _) => arranger.choose(Width::Wide, tab),
        (SidebarChange::Fold(group), _) => match known_group(server, group) {
            Ok(group) => drop(instances.folded.insert(group)),
            Err(error) => return Ok(Err(error)),
        },
        (SidebarChange::Unfold(group), _) if instances.folded.remove(&group) => {}
        (SidebarChange::Unfold(group), _) => {
            if let Err(error) = known_group(server, group) {
                return Ok(Err(error));
            }
        }
        (SidebarChange::ShowAll(all), _) => instances.show_all = all,
    }
    let (shrunk, folded) =
        (arranger.chosen.or(width) == Some(Width::Strip), instances.folded.iter().cloned().collect());
    Ok(Ok(Sidebar { shrunk, folded, all: instances.show_all }))
}

fn known_group(server: &Server, group: String) -> Result<String, Error> {
    let (board, here) = (server.context.board.borrow(), server.name());
    let headed = board.rows().filter(|row| row.task.as_ref().is_none_or(|task| task.owner.is_none()));
    let groups: BTreeSet<String> = headed.map(|row| row.group_name(&here)).collect();
    if groups.contains(&group) {
        return Ok(group);
    }
    let others = if groups.is_empty() {
        "it lists nothing".into()
    } else {
        format!("use {}", Vec::from_iter(groups).join(", "))
    };
    Err(Error::new(Code::TargetNotFound, format!("the sidebar has no group {group:?}; {others}")))
}

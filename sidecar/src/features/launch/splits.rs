//! Gives a tab that a restore has rebuilt its old splits and its plain shells.

use zentry_engine::launch::seat::Seat;
use zentry_host::{Host, Placement};
use zentry_wire::Error;

/// `placed` has each agent's new pane and its old seat.
pub async fn restore(host: &dyn Host, mut placed: Vec<(u32, Seat)>) {
    placed.retain(|(_, seat)| seat.rank < seat.tiles.len());
    placed.sort_by_key(|(_, seat)| seat.tab);
    for agents in placed.chunk_by(|(_, a), (_, b)| a.tab == b.tab) {
        if let Err(error) = restore_tab(host, agents).await {
            log::warn!("cannot restore the splits of the tab {}: {error}", agents[0].1.tab_name);
        }
    }
}

/// Terminals that are in the tab already fill the empty places first.
async fn restore_tab(host: &dyn Host, agents: &[(u32, Seat)]) -> Result<(), Error> {
    let (first, old) = &agents[0];
    let seated = host.seats().await?;
    let Some(tab) = seated.iter().find(|it| it.pane == *first).map(|it| it.seat.tab) else { return Ok(()) };
    let is_tiled = |seat: &Seat| seat.rank < seat.tiles.len().max(1);
    let in_tab = seated.iter().filter(|it| it.seat.tab == tab && is_tiled(&it.seat)).map(|it| it.pane);
    let mut spare = in_tab.filter(|pane| agents.iter().all(|(agent, _)| agent != pane));
    let mut areas = Vec::new();
    for (rank, tile) in old.tiles.iter().enumerate() {
        let agent = agents.iter().find(|(_, seat)| seat.rank == rank).map(|(pane, _)| *pane);
        let pane = match agent.or_else(|| spare.next()) {
            Some(pane) => pane,
            None => host.open_shell(Placement::Near(Some(*first)), tile.cwd.clone().unwrap_or_default()).await?,
        };
        areas.push((pane, tile.area));
    }
    host.arrange(areas);
    Ok(())
}

//! The floating panes that show a task, a background session or another machine.

use anyhow::Result;
use zentry_wire::plugin::PluginCommand;

use super::server::Server;
use crate::assets;
use crate::connection::Layer;
use crate::listing::PaneDetail;

/// The commands of those panes, after Zentry's path.
const OWN_COMMANDS: [&str; 2] = [" task attach --in-pane ", " remote window "];

/// Zellij draws no floating pane over one that fills the whole screen, as each does on a phone.
pub async fn layer(server: &mut Server, client: u32) -> Result<Layer> {
    let tab = server.observer.tab_of_client(client).filter(|tab| tab.is_fullscreen_active);
    let Some((tab, rows)) = tab.map(|tab| (tab.tab_id, tab.display_area_rows)) else { return Ok(Layer::Floating) };
    let focus = server.observer.focus_of(client);
    let fills = |pane: &PaneDetail| {
        pane.tab_id == tab && Some(pane.pane_id()) == focus && !pane.is_floating && pane.pane_rows == rows
    };
    Ok(if server.connection.pane_details().await?.iter().any(fills) { Layer::InPlace } else { Layer::Floating })
}

/// The command that goes to the pane which runs `argv`, or else opens one. One in which it has ended is closed.
pub async fn open(server: &mut Server, client: u32, title: String, argv: Vec<String>) -> Result<PluginCommand> {
    let command = argv.join(" ");
    let panes = server.connection.pane_details().await?;
    for pane in panes.iter().filter(|pane| pane.title == title && pane.terminal_command.as_ref() == Some(&command)) {
        if !pane.exited {
            return Ok(PluginCommand::Jump { session: None, tab: pane.tab_position, pane: Some(pane.id) });
        }
        server.connection.close_pane(pane.id).await?;
    }
    Ok(PluginCommand::Float { title, argv, in_place: layer(server, client).await? == Layer::InPlace })
}

/// Zellij keeps a pane that a plugin has opened after its command ends. One that failed stays, for its message.
pub async fn close_finished(server: &mut Server) -> Result<()> {
    let is_finished = |pane: &&PaneDetail| {
        let program = assets::binary_link();
        let rest = pane.terminal_command.as_ref().and_then(|command| command.strip_prefix(&*program.to_string_lossy()));
        pane.exit_status == Some(0) && rest.is_some_and(|rest| OWN_COMMANDS.iter().any(|own| rest.starts_with(own)))
    };
    for pane in server.observer.exited().filter(is_finished).map(|pane| pane.id).collect::<Vec<_>>() {
        server.observer.invalidate();
        server.connection.close_pane(pane).await?;
    }
    Ok(())
}

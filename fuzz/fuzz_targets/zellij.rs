//! A row of Zellij's list keeps its pane whatever its names, and frames read the same however they arrive.
#![no_main]

use prost::Message;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixListener;
use tokio::runtime::Builder;
use zentry_fuzz::{assert_plain, pieces};
use zentry_zellij::connection::Connection;
use zentry_zellij::listing::{self, PaneDetail, PaneId};
use zentry_zellij::proto::{FromServer, Lines, ServerMessage};

const HEADER: &str = "TAB_ID  TAB_POS  TAB_NAME  PANE_ID  TYPE  TITLE  FOCUSED  FLOATING  EXITED";

/// The first answer on a socket of our own that sends these pieces.
async fn answer<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session");
    let listener = UnixListener::bind(&path).unwrap();
    let (mut connection, _reports) = Connection::open(&path).await.unwrap();
    let (mut server, _) = listener.accept().await.unwrap();
    // Each piece costs system calls, so only the first few come singly.
    let mut pieces = pieces.into_iter();
    let first: Vec<&[u8]> = pieces.by_ref().take(4).collect();
    let rest: Vec<u8> = pieces.flatten().copied().collect();
    for piece in first.into_iter().chain([&*rest]) {
        // It stops reading at a frame that is damaged.
        if server.write_all(piece).await.is_err() {
            break;
        }
        tokio::task::yield_now().await;
    }
    server.shutdown().await.unwrap();
    connection.dump(1, zentry_host::Content::Screen).await.ok()
}

fn check_listings(text: &str) {
    let lines: Vec<String> = [HEADER].into_iter().chain(text.lines()).map(String::from).collect();
    assert!(listing::panes(&lines).is_none_or(|rows| rows.len() == lines.len() - 1));
    assert!(listing::clients(&format!("CLIENT_ID\n{text}")).len() <= text.lines().count());
    if let Ok(details) = serde_json::from_str::<Vec<PaneDetail>>(text) {
        let seats = listing::seats(&details);
        assert_eq!(seats.len(), details.iter().filter(|detail| !detail.is_plugin).count());
        assert_plain(seats.iter().map(|(_, seat)| &seat.tab_name));
    }

    let (tab, title) = text.split_once('\n').unwrap_or(("", text));
    let row = format!("3  0  {tab}  terminal_7  terminal  {title}  true  false  false");
    // One that could be read in two ways is left to the JSON.
    if let Some(row) = listing::panes(&[HEADER.into(), row]).and_then(|mut rows| rows.pop()) {
        assert_eq!((row.tab, row.id, row.title.trim()), (3, PaneId::Terminal(7), title.trim()));
        assert_eq!((row.focused, row.floating, row.exited), (true, false, false));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    check_listings(&text);
    let framed = |body: &[u8]| [&(body.len() as u32).to_le_bytes(), body].concat();
    let reply = FromServer { kind: Some(ServerMessage::Log(Lines { lines: vec![text.to_string()] })) }.encode_to_vec();
    Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        assert_eq!(answer(pieces(&framed(&reply))).await.as_deref(), Some(&*text));
        for stream in [bytes, &framed(bytes)] {
            assert_eq!(answer([stream]).await, answer(pieces(stream)).await);
        }
    });
});

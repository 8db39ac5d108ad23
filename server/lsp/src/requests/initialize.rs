//! `initialize`: one workspace for each folder, and what the server can do.

use tower_lsp_server::ls_types::*;

use super::configuration;
use crate::commands;
use crate::session::Session;
use crate::uri::{self, Root};
use crate::workspace::Workspace;

pub fn answer(session: &mut Session, params: InitializeParams) -> InitializeResult {
    let window = params.capabilities.window.as_ref();
    session.editor.shows_progress = window.and_then(|window| window.work_done_progress) == Some(true);

    #[expect(deprecated, reason = "a client without workspace folders sends nothing else")]
    let root = params.root_uri;
    let folders = params.workspace_folders.filter(|folders| !folders.is_empty());
    let uris = folders.map_or(Vec::from_iter(root), |folders| folders.into_iter().map(|folder| folder.uri).collect());
    let workspace = |path| Workspace::new(Root::new(path), session.editor.clone());
    session.workspaces = uris.iter().filter_map(uri::to_path).map(workspace).collect();

    let pulls = params.capabilities.workspace.and_then(|workspace| workspace.configuration) == Some(true);
    session.settings = configuration::Source::new(params.initialization_options, pulls);

    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        // The saved text puts a buffer right that an editor's incremental changes have misdescribed.
        save: Some(SaveOptions { include_text: Some(true) }.into()),
        ..TextDocumentSyncOptions::default()
    };
    let commands = commands::ALL.iter().map(|command| command.name.to_owned()).collect();
    InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(PositionEncodingKind::UTF16),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            code_action_provider: Some(true.into()),
            execute_command_provider: Some(ExecuteCommandOptions { commands, ..ExecuteCommandOptions::default() }),
            ..ServerCapabilities::default()
        },
        server_info: Some(ServerInfo {
            name: "redgreen".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        }),
        ..InitializeResult::default()
    }
}

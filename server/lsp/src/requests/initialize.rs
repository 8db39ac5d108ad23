//! `initialize` and `initialized`: one workspace for each folder, and what the server can do.

use tower_lsp_server::ls_types::*;

use super::configuration;
use crate::commands;
use crate::protocol::abilities::Abilities;
use crate::session::Session;

pub fn answer(session: &mut Session, params: InitializeParams) -> InitializeResult {
    let abilities = Abilities::of(&params);
    session.initialize(abilities, params.initialization_options);

    #[expect(deprecated, reason = "a client without workspace folders sends nothing else")]
    let root = params.root_uri;
    let folders = params.workspace_folders.unwrap_or_default();
    for folder in &folders {
        session.add_folder(&folder.uri);
    }
    if folders.is_empty()
        && let Some(root) = root
    {
        session.add_folder(&root);
    }

    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        // The saved text puts a buffer right that an editor's incremental changes have misdescribed.
        save: Some(SaveOptions { include_text: Some(true) }.into()),
        ..TextDocumentSyncOptions::default()
    };
    let commands = commands::ALL.iter().map(|command| command.name.to_owned()).collect();
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(abilities.columns.kind()),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            code_action_provider: Some(true.into()),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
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

pub fn initialized(session: &mut Session) {
    for folder in session.folders() {
        folder.workspace.restore();
        folder.workspace.share();
    }
    configuration::pull(session);
}

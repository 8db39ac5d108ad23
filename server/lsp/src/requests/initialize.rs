//! `initialize`: one workspace for each folder, and what the server can do.

use tower_lsp_server::ls_types::*;

use super::{configuration, folders};
use crate::commands;
use crate::editor::Abilities;
use crate::position::Columns;
use crate::session::Session;

pub fn answer(session: &mut Session, params: InitializeParams) -> InitializeResult {
    let can = abilities(&params);
    (session.editor.can, session.outside.columns) = (can, can.columns);

    #[expect(deprecated, reason = "a client without workspace folders sends nothing else")]
    let root = params.root_uri;
    let folders = params.workspace_folders.filter(|folders| !folders.is_empty());
    let uris = folders.map_or(Vec::from_iter(root), |folders| folders.into_iter().map(|folder| folder.uri).collect());
    uris.iter().for_each(|uri| folders::add(session, uri));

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
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(can.columns.kind()),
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

fn abilities(InitializeParams { capabilities: client, client_info, .. }: &InitializeParams) -> Abilities {
    let workspace = client.workspace.as_ref();
    let edits = workspace.and_then(|it| it.workspace_edit.as_ref());
    let operations = edits.and_then(|it| it.resource_operations.as_deref()).unwrap_or_default();
    let offered = client.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
    let offers = |columns: &Columns| offered.clone().any(|kind| *kind == columns.kind());
    Abilities {
        // The other servers of a buffer mostly count in UTF-16, and Neovim warns of a mix.
        columns: [Columns::Utf16, Columns::Utf8, Columns::Utf32].into_iter().find(offers).unwrap_or_default(),
        show_progress: client.window.as_ref().and_then(|window| window.work_done_progress) == Some(true),
        refresh_lenses: workspace.and_then(|it| it.code_lens.as_ref()?.refresh_support) == Some(true),
        refresh_hints: workspace.and_then(|it| it.inlay_hint.as_ref()?.refresh_support) == Some(true),
        // Neovim declares only the file operations, which come in no other form.
        take_document_changes: edits.is_some_and(|it| it.document_changes == Some(true)) || !operations.is_empty(),
        create_files: operations.contains(&ResourceOperationKind::Create),
        delete_files: operations.contains(&ResourceOperationKind::Delete),
        hide_buffers: client_info.as_ref().is_some_and(|info| info.name == "helix"),
        hear_status: client.experimental.as_ref().is_some_and(|it| it["redgreenStatus"] == true),
        hear_tests: client.experimental.as_ref().is_some_and(|it| it["redgreenTests"] == true),
    }
}

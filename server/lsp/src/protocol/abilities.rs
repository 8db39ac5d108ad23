//! What an editor has said that it can do.

use tower_lsp_server::ls_types::{InitializeParams, ResourceOperationKind};

use super::position::Columns;

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub columns: Columns,
    pub shows_progress: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
    /// It answers `workspace/configuration`.
    pub has_configuration: bool,
    /// An edit may name each document's version.
    pub takes_document_changes: bool,
    pub creates_files: bool,
    pub deletes_files: bool,
    /// It has buffers that it does not tell the server of, and edits them unchecked. No setting makes Helix send every file.
    pub hides_buffers: bool,
    /// It understands `redgreen/status`.
    pub takes_status: bool,
    /// It understands `redgreen/tests`.
    pub takes_tests: bool,
    /// It asks the user for the `value` that a `redgreen.answer` lacks.
    pub asks_for_text: bool,
    /// It answers `window/showMessageRequest`.
    pub shows_dialogs: bool,
    /// It answers `redgreen/choose` and `redgreen/chat`.
    pub has_models: bool,
    /// It carries out `redgreen.debug`.
    pub debugs: bool,
}

impl Abilities {
    pub fn of(params: &InitializeParams) -> Abilities {
        let client = &params.capabilities;
        let workspace = client.workspace.clone().unwrap_or_default();
        let edits = workspace.workspace_edit.unwrap_or_default();
        let operations = edits.resource_operations.unwrap_or_default();
        let encodings = client.general.clone().and_then(|general| general.position_encodings).unwrap_or_default();
        // The other servers of a buffer mostly count in UTF-16, and Neovim warns of a mix.
        let preferred = [Columns::Utf16, Columns::Utf8, Columns::Utf32];
        let experimental = client.experimental.clone().unwrap_or_default();
        Abilities {
            columns: preferred.into_iter().find(|columns| encodings.contains(&columns.kind())).unwrap_or_default(),
            shows_progress: client.window.as_ref().and_then(|window| window.work_done_progress) == Some(true),
            refreshes_lenses: workspace.code_lens.and_then(|lenses| lenses.refresh_support) == Some(true),
            refreshes_hints: workspace.inlay_hint.and_then(|hints| hints.refresh_support) == Some(true),
            has_configuration: workspace.configuration == Some(true),
            // Neovim declares only the file operations, which come in no other form.
            takes_document_changes: edits.document_changes == Some(true) || !operations.is_empty(),
            creates_files: operations.contains(&ResourceOperationKind::Create),
            deletes_files: operations.contains(&ResourceOperationKind::Delete),
            hides_buffers: params.client_info.as_ref().is_some_and(|info| info.name == "helix"),
            takes_status: experimental["redgreenStatus"] == true,
            takes_tests: experimental["redgreenTests"] == true,
            asks_for_text: experimental["redgreenInput"] == true,
            shows_dialogs: client.window.as_ref().is_some_and(|window| window.show_message.is_some()),
            has_models: experimental["redgreenModels"] == true,
            debugs: experimental["redgreenDebug"] == true,
        }
    }
}

//! The folders that one editor has open, and which of them a document belongs to.
//!
//! Invariant: an open document is held once, by the innermost folder that has it.

use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::task::Waker;

use redgreen_core::RelPath;
use redgreen_engine::track::WorkerPool;
use redgreen_workspace::real_path;
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

use crate::client::Client;
use crate::files::Buffer;
use crate::folder::Folder;
use crate::protocol::abilities::Abilities;
use crate::protocol::uri::{self, Root};
use crate::settings::EditorSettings;

pub struct Session {
    client: Client,
    settings: EditorSettings,
    /// The most recently used comes first.
    folders: Vec<Folder>,
    /// The open documents that lie in no folder, by their real paths, until a folder is added that has them.
    outside: BTreeMap<PathBuf, Buffer>,
    workers: WorkerPool,
    waker: Waker,
}

impl Session {
    pub fn new(client: Client, waker: Waker) -> Session {
        Session {
            client,
            settings: EditorSettings::default(),
            folders: Vec::new(),
            outside: BTreeMap::new(),
            workers: WorkerPool::default(),
            waker,
        }
    }

    pub fn initialize(&mut self, abilities: Abilities, options: Option<Value>) {
        self.client.abilities = abilities;
        self.settings = EditorSettings::new(options);
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn settings(&mut self) -> &mut EditorSettings {
        &mut self.settings
    }

    /// The most recently used comes first.
    pub fn folders(&mut self) -> &mut [Folder] {
        &mut self.folders
    }

    /// `None` if it has been removed.
    pub fn folder(&mut self, root: &Path) -> Option<&mut Folder> {
        self.folders.iter_mut().find(|folder| folder.files.root() == root)
    }

    /// A new folder comes last.
    pub fn add_folder(&mut self, uri: &Uri) {
        let Some(root) = uri::to_path(uri).map(Root::new) else { return };
        if self.folder(&root.real).is_none() {
            self.folders.push(Folder::new(root, self.client.clone(), &self.workers, self.waker.clone()));
        }
    }

    pub fn remove_folder(&mut self, uri: &Uri) -> Option<Folder> {
        let root = real_path(&uri::to_path(uri)?);
        let index = self.folders.iter().position(|folder| folder.files.root() == root)?;
        Some(self.folders.remove(index))
    }

    /// The innermost folder that holds the file.
    pub fn find(&mut self, uri: &Uri) -> Option<(&mut Folder, RelPath)> {
        let (index, file) = self.locate(uri)?;
        Some((&mut self.folders[index], file))
    }

    /// As [`Session::find`], for a document that the user is working in.
    pub fn visit(&mut self, uri: &Uri) -> Option<(&mut Folder, RelPath)> {
        let (index, file) = self.locate(uri)?;
        self.folders[..=index].rotate_right(1);
        let folder = &mut self.folders[0];
        folder.workspace.visit(&file);
        Some((folder, file))
    }

    fn locate(&self, uri: &Uri) -> Option<(usize, RelPath)> {
        let path = uri::to_path(uri)?;
        let mut holders = Vec::new();
        for (index, folder) in self.folders.iter().enumerate() {
            if let Some(file) = folder.files.file(&path) {
                holders.push((index, file));
            }
        }
        holders.into_iter().min_by_key(|(_, file)| file.as_str().len())
    }

    pub fn open_outside(&mut self, buffer: Buffer) {
        if let Some(path) = uri::to_path(buffer.uri()) {
            self.outside.insert(real_path(&path), buffer);
        }
    }

    pub fn close_outside(&mut self, uri: &Uri) -> Option<Buffer> {
        self.outside.remove(&real_path(&uri::to_path(uri)?))
    }

    pub fn outside_buffer(&mut self, uri: &Uri) -> Option<&mut Buffer> {
        self.outside.get_mut(&real_path(&uri::to_path(uri)?))
    }

    pub fn take_outside_buffers(&mut self) -> Vec<Buffer> {
        mem::take(&mut self.outside).into_values().collect()
    }
}

//! Chooses a back end by trying it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::bubblewrap::Bubblewrap;
use crate::error::At;
use crate::policy::Mount;
use crate::{Command, Host, SandboxError, files};

/// The back end that the user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    Container,
    Seatbelt,
    None,
}

impl Isolation {
    const ALL: [Isolation; 6] = [
        Isolation::Auto,
        Isolation::Bubblewrap,
        Isolation::Landlock,
        Isolation::Container,
        Isolation::Seatbelt,
        Isolation::None,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Isolation::Auto => "auto",
            Isolation::Bubblewrap => "bubblewrap",
            Isolation::Landlock => "landlock",
            Isolation::Container => "container",
            Isolation::Seatbelt => "seatbelt",
            Isolation::None => "none",
        }
    }
}

impl FromStr for Isolation {
    type Err = String;

    fn from_str(name: &str) -> Result<Isolation, String> {
        let known =
            || format!("`{name}` is no isolation; use one of {}", Isolation::ALL.map(Isolation::name).join(", "));
        Isolation::ALL.into_iter().find(|isolation| isolation.name() == name).ok_or_else(known)
    }
}

/// How a layer is laid over the mirror.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// An overlay, mounted at the workspace's own path.
    Overlay,
    /// A copy, mounted at the workspace's own path, as under a bubblewrap without overlays.
    Copy,
    /// A copy at a path of its own, as under a back end that cannot mount. The workspace stays readable.
    Elsewhere,
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(name: &str) -> Result<Layout, String> {
        match name {
            "overlay" => Ok(Layout::Overlay),
            "copy" => Ok(Layout::Copy),
            "elsewhere" => Ok(Layout::Elsewhere),
            _ => Err(format!("`{name}` is no layout; use overlay, copy or elsewhere")),
        }
    }
}

#[derive(Debug)]
enum Backend {
    Bubblewrap(Bubblewrap),
    Unconfined,
}

/// A back end that works on this machine.
#[derive(Debug)]
pub struct Sandbox {
    backend: Backend,
    layout: Option<Layout>,
    pub(crate) host: Host,
    pub(crate) cache: PathBuf,
}

impl Sandbox {
    /// `cache` is the folder for mirrors and layers. Without a `layout`, the cheapest one is chosen for each mirror.
    pub fn probe(
        isolation: Isolation,
        layout: Option<Layout>,
        host: &Host,
        cache: &Path,
    ) -> Result<Sandbox, SandboxError> {
        files::private_dir(cache)?;
        let cache = cache.canonicalize().at(cache)?;
        let (backend, layout) = match isolation {
            Isolation::Auto | Isolation::Bubblewrap => {
                let bubblewrap =
                    Bubblewrap::probe(host.which("bwrap").ok_or(SandboxError::BubblewrapMissing)?, &cache)?;
                let layout = match layout {
                    Some(Layout::Overlay) if !bubblewrap.overlays => return Err(SandboxError::NoOverlay),
                    None if !bubblewrap.overlays => Some(Layout::Copy),
                    layout => layout,
                };
                (Backend::Bubblewrap(bubblewrap), layout)
            }
            Isolation::None => (Backend::Unconfined, Some(Layout::Elsewhere)),
            other => return Err(SandboxError::Unsupported(other.name())),
        };
        Ok(Sandbox { backend, layout, host: host.clone(), cache })
    }

    /// The folder for mirrors and layers.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    pub fn isolation(&self) -> Isolation {
        match self.backend {
            Backend::Bubblewrap(_) => Isolation::Bubblewrap,
            Backend::Unconfined => Isolation::None,
        }
    }

    /// What this back end cannot enforce, if anything.
    pub fn unenforced(&self) -> Option<&'static str> {
        matches!(self.backend, Backend::Unconfined)
            .then_some("The tests ran without a sandbox: they could reach the network and all of your files.")
    }

    /// `None` where the choice is free, which implies that overlays work.
    pub(crate) fn layout(&self) -> Option<Layout> {
        self.layout
    }

    pub(crate) fn mounts(&self) -> bool {
        matches!(self.backend, Backend::Bubblewrap(_))
    }

    pub(crate) fn translate(&self, command: &Command, mounts: &[Mount], network: bool) -> std::process::Command {
        let mut translated = match &self.backend {
            Backend::Bubblewrap(bubblewrap) => {
                // The variables are set inside, so that a project's LD_PRELOAD cannot reach bubblewrap itself.
                let mut outer = bubblewrap.command(mounts, network, &command.dir, &command.env);
                outer.arg(&command.program).env_clear();
                outer
            }
            Backend::Unconfined => {
                let mut direct = std::process::Command::new(&command.program);
                direct.current_dir(&command.dir).env_clear().envs(&command.env);
                direct
            }
        };
        translated.args(&command.args);
        translated
    }
}

//! Chooses a back end by trying it.
//!
//! Invariant: a back end that is weaker than the system's best is used only if the user has named it.

use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tracing::{debug, info};

use crate::bubblewrap::Bubblewrap;
use crate::container::{self, Container};
use crate::error::{At, SandboxError};
use crate::helper::{self, Task};
use crate::host::Host;
use crate::policy::{Command, Exceptions, Policy};
use crate::{files, seatbelt};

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
    /// With the sentence on what this kernel leaves open.
    #[cfg(target_os = "linux")]
    Landlock(String),
    Container(Container),
    Seatbelt,
    Unconfined,
}

/// A back end that works on this machine.
#[derive(Debug)]
pub struct Sandbox {
    backend: Backend,
    layout: Option<Layout>,
    helper: Option<PathBuf>,
    pub(crate) exceptions: Exceptions,
    pub(crate) host: Host,
    pub(crate) cache: PathBuf,
}

/// A command as the host starts it.
pub(crate) struct Translated {
    pub command: Command,
    /// It ends its whole tree when its standard input ends.
    pub ends_with_input: bool,
}

impl Backend {
    /// The error names the cause and the remedy.
    fn probe(isolation: Isolation, host: &Host, scratch: &Path) -> Result<Backend, String> {
        match isolation {
            Isolation::Auto | Isolation::Bubblewrap => Bubblewrap::probe(host, scratch).map(Backend::Bubblewrap),
            Isolation::Landlock | Isolation::Container | Isolation::Seatbelt if helper::find(host).is_none() => {
                Err(format!("`{}` starts its runs through the `redgreen` binary; put it on PATH", isolation.name()))
            }
            #[cfg(target_os = "linux")]
            Isolation::Landlock => {
                crate::landlock::probe().map(Backend::Landlock).map_err(|why| format!("Landlock is not usable: {why}"))
            }
            Isolation::Container if cfg!(target_os = "linux") => Container::probe(host)
                .map(Backend::Container)
                .map_err(|why| format!("no container starts ({why}); install or start Podman or Docker")),
            Isolation::Seatbelt if Path::new(seatbelt::PROGRAM).exists() => Ok(Backend::Seatbelt),
            Isolation::None => Ok(Backend::Unconfined),
            other => Err(format!("`{}` does not exist on this system; use `--isolation auto`", other.name())),
        }
    }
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
        // This folder is only ever read, so a job that is killed here leaves nothing behind.
        let scratch = cache.join("empty");
        files::private_dir(&scratch)?;
        let probe = |isolation| Backend::probe(isolation, host, &scratch);
        let isolation =
            if isolation == Isolation::Auto && cfg!(target_os = "macos") { Isolation::Seatbelt } else { isolation };
        let backend = probe(isolation).map_err(|why| {
            info!(isolation = isolation.name(), "the sandbox is not usable");
            if isolation == Isolation::Auto && probe(Isolation::Landlock).is_ok() {
                SandboxError::OnlyLandlock(why)
            } else {
                SandboxError::Unusable(why)
            }
        })?;
        let layout = match (&backend, layout) {
            (Backend::Bubblewrap(bubblewrap), layout) if bubblewrap.overlays => layout,
            (Backend::Bubblewrap(_), Some(Layout::Overlay)) => return Err(SandboxError::NoOverlay),
            (Backend::Bubblewrap(_) | Backend::Container(_), None | Some(Layout::Copy | Layout::Overlay)) => {
                Some(Layout::Copy)
            }
            _ => Some(Layout::Elsewhere),
        };
        let helper = helper::find(host);
        debug!(isolation = isolation.name(), ?layout, ?helper, "the sandbox works");
        Ok(Sandbox { backend, layout, helper, exceptions: Exceptions::default(), host: host.clone(), cache })
    }

    pub fn allowing(self, exceptions: Exceptions) -> Sandbox {
        Sandbox { exceptions, ..self }
    }

    /// The folder for mirrors and layers.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    pub fn isolation(&self) -> Isolation {
        match self.backend {
            Backend::Bubblewrap(_) => Isolation::Bubblewrap,
            #[cfg(target_os = "linux")]
            Backend::Landlock(_) => Isolation::Landlock,
            Backend::Container(_) => Isolation::Container,
            Backend::Seatbelt => Isolation::Seatbelt,
            Backend::Unconfined => Isolation::None,
        }
    }

    /// What this back end cannot enforce, if anything.
    pub fn unenforced(&self) -> Option<&str> {
        match &self.backend {
            Backend::Bubblewrap(_) => None,
            Backend::Container(engine) if engine.limits => None,
            Backend::Container(_) => Some(container::UNLIMITED),
            #[cfg(target_os = "linux")]
            Backend::Landlock(open) => Some(open),
            Backend::Seatbelt => Some(seatbelt::UNENFORCED),
            Backend::Unconfined => {
                Some("The tests ran without a sandbox: they could reach the network and all of your files.")
            }
        }
    }

    /// Whether a run is kept from connecting to this port even where the server is its own.
    pub fn denies_own_port(&self, port: u16) -> bool {
        #[cfg(target_os = "linux")]
        let is_fixed = !crate::landlock::free_ports().contains(&port);
        #[cfg(not(target_os = "linux"))]
        let is_fixed = false;
        self.isolation() == Isolation::Landlock && is_fixed && !self.exceptions.ports.contains(&port)
    }

    pub(crate) fn can_overlay(&self, folders: impl IntoIterator<Item = PathBuf>) -> bool {
        matches!(&self.backend, Backend::Bubblewrap(bubblewrap) if bubblewrap.can_overlay(folders))
    }

    /// `None` where the choice is free, which implies that overlays work.
    pub(crate) fn layout(&self) -> Option<Layout> {
        self.layout
    }

    /// Whether a run has mounts and a loopback of its own.
    pub fn has_namespaces(&self) -> bool {
        matches!(self.backend, Backend::Bubblewrap(_) | Backend::Container(_))
    }

    /// Whether the host's ports are carried into runs.
    pub(crate) fn relays(&self) -> bool {
        self.helper.is_some() && self.has_namespaces() && !self.exceptions.ports.is_empty()
    }

    /// The helper, if it runs inside the sandbox and so has to be visible there: to relay ports, or to give a command
    /// in a container its variables.
    pub(crate) fn inner_helper(&self) -> Option<&Path> {
        if self.relays() || self.isolation() == Isolation::Container { self.helper.as_deref() } else { None }
    }

    /// `tasks` is a folder that the run cannot write. It holds the relay's sockets.
    pub(crate) fn translate(&self, command: &Command, policy: &Policy, tasks: &Path) -> io::Result<Translated> {
        let mut command = command.clone();
        if let Some(helper) = self.inner_helper() {
            let unprivileged = command.unprivileged;
            let task = if self.relays() && !policy.network {
                Task::Relay { command, dir: tasks.into(), ports: policy.ports.to_vec() }
            } else {
                Task::Become { command }
            };
            command = Command { unprivileged, ..task.command(helper, tasks)? };
        }
        let kept = |command: Command| match &self.helper {
            Some(helper) => Task::Keep { command, background: policy.limits.background }
                .command(helper, tasks)
                .map(|command| Translated { command, ends_with_input: true }),
            None => Ok(Translated { command, ends_with_input: false }),
        };
        match &self.backend {
            // Bubblewrap ends with its parent, but not if that dies while it is still starting.
            Backend::Bubblewrap(bubblewrap) => kept(bubblewrap.command(&command, policy, tasks)?),
            #[cfg(target_os = "linux")]
            Backend::Landlock(_) => {
                let helper = self.helper.as_deref().ok_or(io::ErrorKind::NotFound)?;
                kept(Task::Confine { command, rules: crate::landlock::Rules::of(policy) }.command(helper, tasks)?)
            }
            Backend::Container(container) => {
                Ok(Translated { command: container.command(&command, policy), ends_with_input: true })
            }
            Backend::Seatbelt => kept(seatbelt::command(&command, policy)),
            Backend::Unconfined => kept(command),
        }
    }
}

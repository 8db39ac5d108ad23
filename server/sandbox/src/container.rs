//! The policy as a Podman or Docker command line.
//!
//! The image is empty, and the host's own system folders are mounted into it read-only. So the tests get the toolchain
//! that they get in a terminal, and nothing is ever pulled.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::{Resource, getegid, geteuid, getrlimit};

use crate::host::Host;
use crate::host_command::succeeds;
use crate::policy::{Command, Limits, Mount, Policy, SYSTEM};

pub(crate) const UNLIMITED: &str =
    "The tests ran in a container whose engine cannot limit their memory and processes; that needs cgroups v2.";
const IMAGE: &str = "localhost/redgreen-empty:1";
/// Runs the command until it ends, or standard input does, as when redgreen is killed.
const UNTIL_INPUT_ENDS: &str =
    r#"exec 3<&0; "$@" </dev/null 3<&- & run=$!; { read -r _ <&3; kill -9 $run; } & wait $run"#;
/// The engine's limit counts threads too.
const THREADS_PER_PROCESS: usize = 8;
/// Podman lowers its own limit on processes to `pid_max`, and this is the least that kernels start with.
const MOST_OF_A_RESOURCE: u64 = 32768;

#[derive(Debug)]
pub(crate) struct Container {
    /// The engine's client, with the user's variables, which say where its storage or its daemon is.
    client: Command,
    is_podman: bool,
    /// Whether the engine can limit memory and processes, which a rootless one cannot under cgroups v1.
    pub limits: bool,
}

impl Container {
    /// Takes the first engine that runs a command, or says what is wrong with each.
    pub fn probe(host: &Host) -> Result<Container, String> {
        let mut faults = Vec::new();
        for (name, program) in ["podman", "docker"].into_iter().filter_map(|name| Some((name, host.which(name)?))) {
            let env = host.env.iter().map(|(name, value)| (name.clone(), value.into())).collect();
            let client = Command { env, ..Command::new(program, "/") };
            let container = Container { client, is_podman: name == "podman", limits: true };
            match container.run_true() {
                Ok(warnings) => return Ok(Container { limits: !drops_limits(&warnings), ..container }),
                Err(fault) => faults.push(format!("{name}: {fault}")),
            }
        }
        Err(if faults.is_empty() { "neither `podman` nor `docker` is on PATH".to_owned() } else { faults.join("; ") })
    }

    fn run_true(&self) -> Result<String, String> {
        let client = |args: &[&str]| self.client.clone().args(args).direct();
        if succeeds(client(&["image", "inspect", IMAGE]).stdin(Stdio::null())).is_err() {
            // Two blocks of zeros are an archive of nothing.
            let archive = tempfile::tempfile().and_then(|mut file| {
                file.write_all(&[0; 1024])?;
                file.rewind().map(|()| file)
            });
            succeeds(client(&["import", "-", IMAGE]).stdin(archive.map_err(|error| error.to_string())?))?;
        }
        let policy = Policy { mounts: &[], network: false, ports: &[], limits: Limits::default() };
        let (input, _held) = std::io::pipe().map_err(|error| error.to_string())?;
        let command = self.command(&Command::new("/bin/sh", "/").args(["-c", ":"]), &policy);
        succeeds(command.direct().stdin(input))
    }

    /// The command ends with its standard input. It gets no variables, as they would stand on the engine's command line.
    pub fn command(&self, command: &Command, policy: &Policy) -> Command {
        let Limits { memory_bytes, processes, .. } = policy.limits;
        let mut run =
            self.client.clone().args(["run", "--rm", "--interactive", "--pull=never", "--log-driver=none"]).args([
                "--read-only",
                "--cap-drop=ALL",
                "--security-opt=no-new-privileges",
                // Else SELinux would want the user's folders labelled anew.
                "--security-opt=label=disable",
                "--tmpfs=/tmp:rw,exec,size=512m,mode=1777",
                if policy.network { "--network=host" } else { "--network=none" },
                &format!("--user={}:{}", geteuid().as_raw(), getegid().as_raw()),
            ]);
        if self.limits {
            run = run.args([
                format!("--memory={memory_bytes}"),
                format!("--memory-swap={memory_bytes}"),
                format!("--pids-limit={}", processes * THREADS_PER_PROCESS),
            ]);
        }
        if self.is_podman {
            run = run.arg("--http-proxy=false");
            if !geteuid().is_root() {
                run = run.arg("--userns=keep-id");
            }
        }
        // Else Podman asks for more than the user has, which a machine may refuse.
        for (name, resource) in [("nofile", Resource::Nofile), ("nproc", Resource::Nproc)] {
            let most = getrlimit(resource).maximum.map_or(MOST_OF_A_RESOURCE, |most| most.min(MOST_OF_A_RESOURCE));
            run = run.arg(format!("--ulimit={name}={most}:{most}"));
        }
        let system = SYSTEM.iter().filter(|dir| **dir != "/sys").map(|dir| Mount::read(Path::new(dir)));
        // An engine refuses two mounts at one place, and orders the rest by depth.
        let mut mounts: BTreeMap<PathBuf, String> = BTreeMap::new();
        let mount_points = mount_points(&std::fs::read("/proc/self/mountinfo").unwrap_or_default());
        for mount in system.chain(policy.mounts.iter().cloned()) {
            let bind = |from: &Path, mode: &str| format!("type=bind,{}{mode}", field("source", from));
            match mount {
                Mount::Read { from, at } if from.exists() => {
                    // An engine brings along what is mounted in the folder, and would leave that writable.
                    let real = from.canonicalize().unwrap_or_else(|_| from.clone());
                    for inner in &mount_points {
                        if let Ok(below) = inner.strip_prefix(&real)
                            && *inner != real
                            && inner.exists()
                        {
                            mounts.insert(at.join(below), bind(inner, ",readonly"));
                        }
                    }
                    mounts.insert(at, bind(&from, ",readonly"));
                }
                Mount::Write { from, at } if at != Path::new("/tmp") => {
                    mounts.retain(|covered, _| !covered.starts_with(&at));
                    mounts.insert(at, bind(&from, ""));
                }
                Mount::Hide(at) => {
                    mounts.retain(|covered, _| !covered.starts_with(&at));
                    mounts.insert(at, format!("type=tmpfs{}", if self.is_podman { ",notmpcopyup" } else { "" }));
                }
                _ => {}
            }
        }
        run = run.args(mounts.iter().map(|(at, kind)| format!("--mount={kind},{}", field("target", at))));
        run =
            run.arg("--workdir").arg(&command.dir).args(["--entrypoint=/bin/sh", IMAGE, "-c", UNTIL_INPUT_ENDS, "sh"]);
        run.arg(&command.program).args(&command.args)
    }
}

/// The fifth field of each line, in which the kernel writes a blank and the like as `\` and three octal digits.
fn mount_points(mountinfo: &[u8]) -> Vec<PathBuf> {
    let mut points = Vec::new();
    for line in String::from_utf8_lossy(mountinfo).lines() {
        let Some(field) = line.split(' ').nth(4) else { continue };
        let path = field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\");
        points.push(PathBuf::from(path));
    }
    points
}

/// Podman and Docker go on with these warnings.
fn drops_limits(warnings: &str) -> bool {
    ["Resource limits are not supported", "imitation discarded", "limit discarded"]
        .iter()
        .any(|it| warnings.contains(it))
}

/// Both engines read a mount as a line of CSV.
fn field(name: &str, path: &Path) -> String {
    format!("\"{name}={}\"", path.to_string_lossy().replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_is_read_with_its_blanks() {
        let mountinfo = b"21 1 8:1 / / rw - ext4 /dev/sda rw\n22 21 0:5 / /my\\040shop/a\\134040 rw - tmpfs none rw\n";
        assert_eq!(mount_points(mountinfo), [Path::new("/"), Path::new("/my shop/a\\040")]);
    }

    #[test]
    fn an_engine_that_drops_the_limits_is_noticed() {
        assert!(drops_limits("Resource limits are not supported and ignored on cgroups V1 rootless systems"));
        assert!(!drops_limits("level=warning msg=\"/ is not a shared mount\""));
    }
}

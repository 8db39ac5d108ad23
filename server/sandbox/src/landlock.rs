//! The policy as Landlock rules and a seccomp filter, which need no namespaces and nothing installed.
//!
//! Landlock knows ports but no addresses. A run may therefore connect to the ports that the kernel hands to a server
//! which asks for any, so that tests reach their own. Invariant: what the kernel cannot deny, [`probe`] names.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use redgreen_core::words::list;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule};
use serde::{Deserialize, Serialize};

use crate::policy::{DEVICES, Policy, SYSTEM};

/// The newest interface that this was tried with. An older kernel enforces its part of it.
const NEWEST: ABI = ABI::V10;

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Rules {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    /// The ports to connect to, besides the free ones; `None` for all.
    ports: Option<Vec<u16>>,
}

/// A sentence on what this kernel's Landlock leaves open, or why it will not do.
pub(crate) fn probe() -> Result<String, String> {
    fn has(feature: impl FnOnce(Ruleset) -> Result<Ruleset, RulesetError>) -> bool {
        feature(Ruleset::default().set_compatibility(CompatLevel::HardRequirement)).and_then(Ruleset::create).is_ok()
    }
    // Before this, no file could be moved from one folder to another.
    if !has(|rules| rules.handle_access(AccessFs::Refer)) {
        return Err("it needs Linux 5.19 or later, with Landlock enabled".to_owned());
    }
    let (first, last) = free_ports().into_inner();
    let network =
        match [AccessNet::ConnectTcp, AccessNet::ConnectSendUdp].map(|it| has(|rules| rules.handle_access(it))) {
            [false, _] => "use the network".to_owned(),
            [true, false] => format!("send UDP, connect to ports {first} to {last} of any host"),
            [true, true] => format!("connect to ports {first} to {last} of any host"),
        };
    let open = [
        (network.as_str(), false),
        (
            "use this machine's Unix sockets, which may start programs outside the sandbox",
            has(|rules| rules.handle_access(AccessFs::ResolveUnix)),
        ),
        ("signal your other processes", has(|rules| rules.scope(Scope::Signal))),
        ("empty your files", has(|rules| rules.handle_access(AccessFs::Truncate))),
    ];
    let open = open.iter().filter(|(_, is_denied)| !is_denied).map(|(what, _)| *what).collect::<Vec<_>>().join(", ");
    let rest = list(["listen on this machine's addresses", "use /dev/shm", "change the modes and times of your files"]);
    Ok(format!("The tests ran under Landlock, which is weaker than bubblewrap: they could {open}, {rest}."))
}

/// The ports that the kernel hands to a server which asks for any.
pub(crate) fn free_ports() -> RangeInclusive<u16> {
    let text = fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    let mut ends = text.split_whitespace().flat_map(str::parse::<u16>);
    ends.next().unwrap_or(32768)..=ends.next().unwrap_or(60999)
}

impl Rules {
    pub fn of(policy: &Policy) -> Rules {
        let hidden: Vec<&Path> = policy.hidden().collect();
        let system = SYSTEM.iter().flat_map(|dir| without(Path::new(dir), &hidden));
        let resolver = if policy.network { fs::canonicalize("/etc/resolv.conf").ok() } else { None };
        let devices = DEVICES.iter().chain(&["/dev/shm"]).map(Path::new);
        Rules {
            read: system.chain(resolver).chain(policy.readable().chain([Path::new("/proc")]).map(Into::into)).collect(),
            write: policy.writable().chain(devices).map(Into::into).collect(),
            ports: if policy.network { None } else { Some(policy.ports.to_vec()) },
        }
    }

    /// Confines this process, which has one thread, and all that it starts.
    pub fn enforce(&self) -> Result<(), Failure> {
        let connect = AccessNet::ConnectTcp | AccessNet::ConnectSendUdp;
        let rules = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?;
        let rules = if self.ports.is_some() { rules.handle_access(connect)? } else { rules };
        let ports = self.ports.iter().flat_map(|ports| free_ports().chain(ports.iter().copied()));
        let status = rules
            .create()?
            .add_rules(path_beneath_rules(&self.read, AccessFs::from_read(NEWEST)))?
            .add_rules(path_beneath_rules(&self.write, AccessFs::from_all(NEWEST)))?
            .add_rules(ports.map(|port| Ok::<_, RulesetError>(NetPort::new(port, connect))))?
            .restrict_self()?;
        if status.ruleset == RulesetStatus::NotEnforced {
            return Err("the kernel does not enforce Landlock".into());
        }
        // Landlock has forbidden new privileges, so root does not get these back.
        let none = CapabilitySet::empty();
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        Ok(seccompiler::apply_filter(&filter()?)?)
    }
}

/// Rules only allow, so a folder that holds a hidden one is allowed piece by piece.
fn without(path: &Path, hidden: &[&Path]) -> Vec<PathBuf> {
    match hidden.iter().find(|dir| dir.starts_with(path)) {
        None => vec![path.to_owned()],
        Some(dir) if *dir == path => Vec::new(),
        Some(_) => {
            let items = fs::read_dir(path).into_iter().flatten().flatten().map(|item| item.path());
            items.filter(|item| !item.is_symlink()).flat_map(|item| without(&item, hidden)).collect()
        }
    }
}

/// Denies the ways round Landlock's rules for ports, and the user's kernel keyrings.
fn filter() -> Result<BpfProgram, Failure> {
    let is = |argument, test, value: i32| SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64);
    let all = |conditions: Vec<_>| SeccompRule::new(conditions.into_iter().collect::<Result<_, _>>()?);
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let mut sockets = vec![all(families.map(|family| is(0, Ne, family)).into())?];
    for family in [libc::AF_INET, libc::AF_INET6] {
        let protocols = [0, libc::IPPROTO_TCP, libc::IPPROTO_UDP].map(|protocol| is(2, Ne, protocol));
        sockets.push(all([is(0, Eq, family)].into_iter().chain(protocols).collect())?);
        sockets.push(all(vec![is(0, Eq, family), is(1, MaskedEq(0xf), libc::SOCK_SEQPACKET)])?);
    }
    let mut denied = BTreeMap::from([(libc::SYS_socket, sockets)]);
    // With this flag, sending opens a connection.
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        denied.insert(call, vec![all(vec![is(flags, MaskedEq(libc::MSG_FASTOPEN as u64), libc::MSG_FASTOPEN)])?]);
    }
    let never = [libc::SYS_io_uring_setup, libc::SYS_bpf, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];
    denied.extend(never.map(|call| (call, Vec::new())));
    if cfg!(target_arch = "x86_64") {
        // The same calls have other numbers in the x32 interface, where 518 and 538 send messages.
        let x32_calls: Vec<i64> = denied.keys().copied().chain([518, 538]).map(|call| call | 0x4000_0000).collect();
        denied.extend(x32_calls.into_iter().map(|call| (call, Vec::new())));
    }
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let machine = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(denied, SeccompAction::Allow, refuse, machine)?.try_into()?)
}

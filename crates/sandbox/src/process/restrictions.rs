//! What the first process takes away from itself and all that it starts, beyond what namespaces do.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use rustix::mount::MountFlags;
use rustix::process::{DumpableBehavior, Resource, Rlimit};
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Threads count too.
const MAX_PROCESSES: u64 = 4096;
const COUNTING_INTERVAL: Duration = Duration::from_millis(100);
/// An agent may wait for days, and should cost nothing meanwhile.
const IDLE_COUNTING_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_AFTER: Duration = Duration::from_secs(5);
/// These are the machine's own, and root owns them. It needs no capability to change their modes, or the kernel's settings.
const ROOTS_FILES: [&str; 7] =
    ["/proc", "/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];

pub fn is_root() -> bool {
    rustix::process::getuid().is_root()
}

/// Call it while the process has one thread, since each thread has capabilities of its own.
pub fn apply() -> io::Result<()> {
    // Postern's own parent may have left descriptors open.
    close_fds::set_fds_cloexec(3, &[]);
    // If memory runs out, the kernel should end these processes first. A container may forbid asking.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    if is_root() {
        protect_roots_files()?;
    }
    // No other process can now trace this one, or open its files through /proc.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // Some systems hand a core dump to a program outside.
    rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let filter = system_call_filter().map_err(io::Error::other)?;
    seccompiler::apply_filter(&filter).map_err(io::Error::other)
}

fn protect_roots_files() -> io::Result<()> {
    for path in ROOTS_FILES {
        let mut flags =
            MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NOEXEC;
        flags.set(MountFlags::NODEV, path == "/proc");
        rustix::mount::mount_remount(path, flags, "")?;
    }
    // bubblewrap has seen to it that no program can gain any of them back.
    let none = CapabilitySet::empty();
    Ok(rustix::thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?)
}

/// No namespace covers the kernel's keyrings, or a virtual machine's sockets to its host. io_uring could open one unseen.
fn system_call_filter() -> Result<BpfProgram, seccompiler::BackendError> {
    let is_vsock =
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?;
    let denied = BTreeMap::from([
        (libc::SYS_add_key, Vec::new()),
        (libc::SYS_keyctl, Vec::new()),
        (libc::SYS_request_key, Vec::new()),
        (libc::SYS_io_uring_setup, Vec::new()),
        (libc::SYS_socket, vec![SeccompRule::new(vec![is_vsock])?]),
    ]);
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(denied, SeccompAction::Allow, refusal, env::consts::ARCH.try_into()?)?
        .try_into()
}

/// The kernel applies the limit to each sandbox apart. It exempts root, whose processes must be counted.
pub fn limit_processes() -> io::Result<()> {
    let owners_limit = rustix::process::getrlimit(Resource::Nproc).maximum;
    let limit = Some(owners_limit.map_or(MAX_PROCESSES, |limit| limit.min(MAX_PROCESSES)));
    rustix::process::setrlimit(Resource::Nproc, Rlimit { current: limit, maximum: limit })?;
    if is_root() {
        thread::Builder::new().spawn(|| {
            wait_for_too_many_threads();
            let _ = writeln!(
                io::stdout(),
                "postern: stopped at the limit of {MAX_PROCESSES} processes"
            );
            process::exit(1);
        })?;
    }
    Ok(())
}

fn wait_for_too_many_threads() {
    let mut last_count = 0;
    let mut changed_at = Instant::now();
    while let Ok(count @ ..=MAX_PROCESSES) = count_threads() {
        if count != last_count {
            last_count = count;
            changed_at = Instant::now();
        }
        let is_idle = changed_at.elapsed() > IDLE_AFTER;
        thread::sleep(if is_idle { IDLE_COUNTING_INTERVAL } else { COUNTING_INTERVAL });
    }
}

fn count_threads() -> io::Result<u64> {
    let mut threads = 0;
    for entry in fs::read_dir("/proc")?.flatten() {
        // A folder has two links, and one for each folder in it.
        if entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit)
            && let Ok(of_process) = entry.path().join("task").metadata()
        {
            threads += of_process.nlink().saturating_sub(2);
        }
    }
    Ok(threads)
}

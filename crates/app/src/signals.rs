//! Requests to stop: Ctrl-C, a polite `kill`, and a terminal that closes.
//!
//! The first asks Postern to finish what it is doing. A second Ctrl-C or `kill` asks it to wait for nothing more.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::watch;

use crate::error::{Context, Result};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Urgency {
    None,
    Finish,
    Now,
}

static URGENCY: LazyLock<watch::Sender<Urgency>> =
    LazyLock::new(|| watch::Sender::new(Urgency::None));

static WAS_CTRL_C: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has the other two"))]
enum Request {
    CtrlC,
    Terminate,
    /// A closing terminal and its shell may each send one, so a second insists on nothing.
    HangUp,
}

/// From now on, these signals don't end the process. They are heard on a thread that outlives any command's runtime.
pub fn listen() -> Result<()> {
    // Two listeners would take one Ctrl-C for two.
    static IS_LISTENING: AtomicBool = AtomicBool::new(false);
    if IS_LISTENING.swap(true, Ordering::SeqCst) {
        return Ok(());
    }
    let start = || -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let mut signals = {
            let _context = runtime.enter();
            Signals::new()?
        };
        std::thread::spawn(move || {
            loop {
                let request = runtime.block_on(signals.next());
                WAS_CTRL_C.fetch_or(request == Request::CtrlC, Ordering::SeqCst);
                let can_insist = request != Request::HangUp;
                URGENCY.send_modify(|urgency| match *urgency {
                    Urgency::None => *urgency = Urgency::Finish,
                    Urgency::Finish if can_insist => *urgency = Urgency::Now,
                    Urgency::Finish | Urgency::Now => {}
                });
            }
        });
        Ok(())
    };
    start().context("cannot listen for signals")
}

/// Resolves at the first request.
pub async fn interrupted() {
    let _ = URGENCY.subscribe().wait_for(|urgency| *urgency >= Urgency::Finish).await;
}

/// Resolves at the second.
pub async fn insisted() {
    let _ = URGENCY.subscribe().wait_for(|urgency| *urgency == Urgency::Now).await;
}

pub fn has_interrupted() -> bool {
    *URGENCY.borrow() >= Urgency::Finish
}

/// Whether the owner has asked in person. The other requests also come from a system that is shutting down.
pub fn was_ctrl_c() -> bool {
    WAS_CTRL_C.load(Ordering::SeqCst)
}

/// Has all of the process wind up, as at a first request.
pub(crate) fn wind_up() {
    URGENCY.send_modify(|urgency| {
        if *urgency == Urgency::None {
            *urgency = Urgency::Finish;
        }
    });
}

pub fn has_insisted() -> bool {
    *URGENCY.borrow() == Urgency::Now
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
    hangup: Option<tokio::signal::unix::Signal>,
}

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: (!is_under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?,
        })
    }

    async fn next(&mut self) -> Request {
        let hangup = async { self.hangup.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => Request::CtrlC,
            _ = self.terminate.recv() => Request::Terminate,
            Some(()) = hangup => Request::HangUp,
        }
    }
}

/// Listening for a hang-up would undo `nohup`. Linux says which signals are ignored. Elsewhere, it shows in that `nohup`
/// takes the output away from the terminal.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask & 1 == 1,
        None => !io::stdout().is_terminal() && !io::stderr().is_terminal(),
    }
}

#[cfg(not(unix))]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(not(unix))]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> Request {
        self.0.recv().await;
        Request::CtrlC
    }
}

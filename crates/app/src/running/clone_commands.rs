//! Git work in the agent's clone. It all happens inside the sandbox, by `clone.sh`, and nothing that it prints is believed
//! further than the agent would be.

use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use postern_relay::{Branch, Code, Id};
use postern_text::Tail;

use super::halt::Halt;
use super::memory::Landing;
use super::site::Site;
use crate::error::Error;

/// Its arguments are the branch, a function, and that function's own. The last line of its output is the exit code.
const SCRIPT: &str = concat!(
    include_str!("clone.sh"),
    include_str!("catch_up.sh"),
    r#"shift; "$@" </dev/null 2>&1; printf '\n%s\n' "$?""#
);
/// A push may run the project's hooks, or carry large files.
const TIMEOUT: Duration = Duration::from_secs(1800);
const TICK: Duration = Duration::from_millis(100);
/// How much of the end of the output is kept.
const MAX_OUTPUT_SIZE: usize = 16 << 10;

pub struct CloneCommands<'a> {
    pub site: &'a dyn Site,
    pub branch: &'a Branch,
    /// It fails once the run must end.
    pub require_wanted: &'a dyn Fn() -> Result<(), Halt>,
}

/// What has come of a command that ran to its end.
pub type Attempt<T> = Result<T, Complaint>;

/// What a command that has failed has printed.
pub struct Complaint(pub String);

impl Complaint {
    /// Whether the gate has turned a push down with one of these.
    pub fn has_code(&self, codes: &[Code]) -> bool {
        codes.iter().any(|code| self.0.contains(&format!("({}: ", code.as_str())))
    }
}

pub struct Inspection {
    pub newest_work: Id,
    pub leftovers: Option<Leftovers>,
}

/// What a push leaves behind: uncommitted changes, stashes, stray commits, or a rebase that is half done.
pub struct Leftovers {
    /// It changes with the files.
    pub checksum: String,
    pub listing: String,
}

impl CloneCommands<'_> {
    pub fn inspect(&self) -> Result<Attempt<Inspection>, Halt> {
        let output = self.run(&["inspect"])?;
        Ok(output.and_then(|output| parse_inspection(&output).ok_or(Complaint(output))))
    }

    pub fn fetch(&self) -> Result<Attempt<String>, Halt> {
        self.run(&["fetch"])
    }

    /// Brings in what others have done to the branch, if that goes cleanly. `tip` is the owner's.
    pub fn catch_up(&self, tip: Id, landings: &[Landing]) -> Result<Attempt<String>, Halt> {
        let mut arguments = vec!["catch_up".to_owned(), tip.to_string()];
        arguments
            .extend(landings.iter().map(|landing| format!("{}:{}", landing.entry, landing.commit)));
        self.run(&Vec::from_iter(arguments.iter().map(String::as_str)))
    }

    /// It fails unless the owner's branch is still at `tip`.
    pub fn push(&self, tip: Id, work: Id) -> Result<Attempt<String>, Halt> {
        self.run(&["push", &tip.to_string(), &work.to_string()])
    }

    fn run(&self, arguments: &[&str]) -> Result<Attempt<String>, Halt> {
        let words = [&[SCRIPT, "sh", self.branch.as_str()], arguments].concat();
        let lost = || Halt::AgentLost(Error::failed("the agent's sandbox has ended"));
        let command = self.site.start_command(words.into_iter().map(str::to_owned).collect());
        let (_running, output) = command.map_err(|_| lost())?;
        let (sender, printed) = mpsc::channel();
        thread::spawn(move || sender.send(read_end_of(output)).is_ok());

        let started = Instant::now();
        let printed = loop {
            match printed.recv_timeout(TICK) {
                Ok(printed) => break printed,
                Err(RecvTimeoutError::Disconnected) => return Err(lost()),
                Err(RecvTimeoutError::Timeout) if started.elapsed() > TIMEOUT => {
                    return Ok(Err(Complaint("Git was stopped after half an hour.".to_owned())));
                }
                Err(RecvTimeoutError::Timeout) => (self.require_wanted)()?,
            }
        };
        let (output, code) = printed.trim_end().rsplit_once('\n').ok_or_else(lost)?;
        let output = output.trim_end().to_owned();
        match code.parse::<u8>() {
            Ok(0) => Ok(Ok(output)),
            Ok(_) => Ok(Err(Complaint(output))),
            Err(_) => Err(lost()),
        }
    }
}

fn parse_inspection(output: &str) -> Option<Inspection> {
    let mut parts = output.splitn(3, '\n');
    let newest_work = parts.next()?.parse().ok()?;
    let checksum = parts.next()?.to_owned();
    let leftovers = parts.next().map(|listing| Leftovers { checksum, listing: listing.to_owned() });
    Some(Inspection { newest_work, leftovers })
}

fn read_end_of(mut output: impl Read) -> String {
    let mut tail = Tail::new(MAX_OUTPUT_SIZE);
    // Output that breaks off lacks its exit code, which the caller notices.
    let _ = io::copy(&mut output, &mut tail);
    tail.text()
}

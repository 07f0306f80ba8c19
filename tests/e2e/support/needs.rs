//! Skips a test on a machine that lacks a program which the test needs.
//!
//! Rust's test harness can't skip a test once it runs, so a skipped test counts as passed, and says on stderr that it was
//! skipped. With `POSTERN_TESTS_MUST_RUN=1` it fails instead.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Mutex;

use super::World;

const MUST_RUN: &str = "POSTERN_TESTS_MUST_RUN";

/// Returns from the test unless each [`Program`] works here. It is the test's first line: `needs!(Bubblewrap, Curl);`.
macro_rules! needs {
    ($($program:ident),+) => {
        if $crate::support::must_skip(&[$($crate::support::Program::$program),+]) {
            return;
        }
    };
}
pub(crate) use needs;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux has the sandbox's tests")
)]
pub enum Program {
    Bash,
    Bubblewrap,
    Curl,
    Fish,
    GitLfs,
    Perl,
    /// The Python on the `PATH`, which runs the far end of `postern connect`.
    Python,
    /// The Python that every sandbox can see, which runs the tests' agent.
    SystemPython,
    Zsh,
}

impl Program {
    fn description(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Bubblewrap => "a bubblewrap that can make a sandbox",
            Self::Curl => "curl",
            Self::Fish => "fish",
            Self::GitLfs => "git-lfs",
            Self::Perl => "Perl",
            Self::Python => "Python 3.8 or later, as python3",
            Self::SystemPython => "Python 3.8 or later, as /usr/bin/python3",
            Self::Zsh => "zsh",
        }
    }

    /// Returns a command that succeeds only if the program works.
    ///
    /// None of them asks Postern, since a fault in Postern must fail a test and not skip it.
    fn trial(self) -> (&'static str, Vec<&'static str>) {
        const IS_NEW_ENOUGH: &str = "import sys; sys.exit(sys.version_info < (3, 8))";
        const SANDBOX: &str =
            "--unshare-all --unshare-user --ro-bind / / --proc /proc --dev /dev true";
        match self {
            Self::Bash => ("bash", vec!["--version"]),
            Self::Bubblewrap => ("bwrap", SANDBOX.split(' ').collect()),
            Self::Curl => ("curl", vec!["--version"]),
            Self::Fish => ("fish", vec!["--version"]),
            Self::GitLfs => ("git", vec!["lfs", "version"]),
            Self::Perl => ("perl", vec!["-e", "1"]),
            Self::Python => ("python3", vec!["-c", IS_NEW_ENOUGH]),
            Self::SystemPython => ("/usr/bin/python3", vec!["-c", IS_NEW_ENOUGH]),
            Self::Zsh => ("zsh", vec!["--version"]),
        }
    }

    /// Tries the program once for all tests, in the environment that they give it.
    fn works(self) -> bool {
        static ANSWERS: Mutex<BTreeMap<Program, bool>> = Mutex::new(BTreeMap::new());
        *ANSWERS.lock().unwrap().entry(self).or_insert_with(|| {
            let (program, arguments) = self.trial();
            let world = World::new();
            let ended = world.command(program, &arguments).output();
            ended.is_ok_and(|output| output.status.success())
        })
    }
}

/// Whether any of `programs` is missing. If so, it says that the test is skipped.
#[track_caller]
pub fn must_skip(programs: &[Program]) -> bool {
    let Some(missing) = programs.iter().find(|program| !program.works()) else {
        return false;
    };
    let description = missing.description();
    let must_run = std::env::var_os(MUST_RUN).is_some_and(|value| value == "1");
    assert!(!must_run, "this test needs {description}, and {MUST_RUN} forbids skipping it");

    // The harness names each thread after its test. It captures `eprintln!`, but not a write to stderr itself.
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let line = format!("SKIPPED {test}: it needs {description}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
    true
}

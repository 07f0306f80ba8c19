//! A real Git repository in a temporary folder, for the unit tests.

use postern_git::{Id, Objects};
use postern_relay::Repository;
use tempfile::TempDir;

use crate::record::Landing;

/// The file that every test starts with. Its lines are far enough apart to be changed separately.
pub const SHARED_FILE: &str = "shared";

/// Returns the text of [`SHARED_FILE`] with this first and last line.
pub fn shared_text(first: &str, last: &str) -> String {
    format!("{first}\n2\n3\n4\n5\n6\n7\n8\n{last}\n")
}

pub fn landing_of(tip: Id) -> Landing {
    Landing { submission: 0, tip, base_tip: None, was_accepted: false }
}

/// It starts with the branches `main` and `task` at one commit.
pub struct TestRepository {
    folder: TempDir,
}

impl TestRepository {
    pub fn new() -> Self {
        let repo = Self { folder: TempDir::new().unwrap() };
        repo.git(&["init", "--initial-branch=main"]);
        repo.commit_here(SHARED_FILE, &shared_text("1", "9"));
        repo.git(&["branch", "task"]);
        repo
    }

    pub fn open(&self) -> Repository {
        Repository::open(self.folder.path()).unwrap()
    }

    pub fn objects(&self) -> Objects {
        self.open().objects()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        #[expect(clippy::disallowed_methods, reason = "this is the owner's own use of Git")]
        let output = std::process::Command::new("git")
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=Owner", "-c", "user.email=owner@example.invalid"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn id(&self, revision: &str) -> Id {
        self.git(&["rev-parse", revision]).trim().parse().unwrap()
    }

    /// Runs Git with `branch` checked out, and returns the branch's tip afterwards.
    #[track_caller]
    pub fn run_on(&self, branch: &str, arguments: &[&str]) -> Id {
        self.git(&["switch", branch]);
        self.git(arguments);
        self.id(branch)
    }

    pub fn commit(&self, branch: &str, path: &str, text: &str) -> Id {
        self.git(&["switch", branch]);
        self.commit_here(path, text)
    }

    /// Squashes `task` into `main`, and returns the new commit.
    pub fn squash(&self) -> Id {
        self.run_on("main", &["merge", "--squash", "task"]);
        self.run_on("main", &["commit", "--message=Squash"])
    }

    fn commit_here(&self, path: &str, text: &str) -> Id {
        std::fs::write(self.folder.path().join(path), text).unwrap();
        self.git(&["add", path]);
        self.git(&["commit", &format!("--message=Write {path}")]);
        self.id("HEAD")
    }
}

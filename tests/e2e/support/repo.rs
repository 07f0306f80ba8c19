//! A real Git repository, driven through the real `git`.

use std::path::PathBuf;

use super::{Output, POSTERN, World};

#[derive(Clone)]
pub struct Repo {
    pub world: World,
    pub path: PathBuf,
}

impl Repo {
    /// An empty repository on `main`. `flags` go to `git init`.
    pub fn init(world: &World, name: &str, flags: &[&str]) -> Self {
        world
            .run(
                &mut world.command(
                    "git",
                    &[&["init", "-q", "-b", "main"], flags, &["--", name]].concat(),
                ),
                b"",
            )
            .ok();
        Self::at(world, world.path().join(name), "Owner")
    }

    /// The repository at `path`, in which `person` now commits.
    pub fn at(world: &World, path: PathBuf, person: &str) -> Self {
        let email = format!("{}@example.invalid", person.to_lowercase());
        let world =
            world.clone().with("GIT_AUTHOR_NAME", person).with("GIT_COMMITTER_NAME", person);
        Self {
            world: world.with("GIT_AUTHOR_EMAIL", &email).with("GIT_COMMITTER_EMAIL", &email),
            path,
        }
    }

    /// The same repository, in which commits are made some hours after they are authored, as by an amend or a rebase.
    pub fn later(&self) -> Self {
        Self {
            world: self.world.clone().with("GIT_COMMITTER_DATE", "2026-01-02T07:30:00+01:00"),
            ..self.clone()
        }
    }

    pub fn run(&self, program: &str, args: &[&str], input: &[u8]) -> Output {
        self.world.run(self.world.command(program, args).current_dir(&self.path), input)
    }

    pub fn postern(&self, args: &[&str]) -> Output {
        self.run(POSTERN, args, b"")
    }

    pub fn try_git(&self, args: &[&str]) -> Output {
        self.run("git", args, b"")
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.try_git(args).ok().stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn id(&self, revision: &str) -> String {
        self.git(&["rev-parse", "--verify", revision])
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = self.path.join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path.join(name)).unwrap()
    }

    /// Writes and stages these files, commits what is staged, and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            self.write(name, content);
            self.git(&["--literal-pathspecs", "add", "-f", "--", name]);
        }
        self.git(&["commit", "-q", "--allow-empty", "--allow-empty-message", "-m", message]);
        self.id("HEAD")
    }
}

//! The lines of settings that would test a project, going by the files at its top.

use std::path::Path;

use postern_sandbox::{IN_CONTAINER, line_of_settings};

const PYTHON_MARKERS: [&str; 5] =
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"];
const WHY_A_CONTAINER: &str = "# Postern's own sandbox needs Linux, so here a check's command runs as you, and starts a container.\n\
    # For IMAGE, name one that has the project's tools and dependencies.";

pub struct CheckOffer {
    /// The kinds of project that were recognised. With none, the lines are only an example.
    pub kinds: Vec<&'static str>,
    pub lines: String,
}

struct Recognised {
    kind: &'static str,
    command: String,
    /// The ignored file or folder that has its dependencies.
    dependencies: Option<&'static str>,
}

impl CheckOffer {
    /// `ignored` are the paths there that Git ignores.
    pub fn for_project_at(root: &Path, ignored: &[String]) -> Self {
        let found = recognise(root, ignored);
        let mut tables = Vec::new();
        for (name, command) in named_commands(&found) {
            tables.push(check_table(&name, command));
        }
        let copied: Vec<&str> = found.iter().filter_map(|project| project.dependencies).collect();
        if !copied.is_empty() {
            tables.push(format!("[sandbox]\n{}", line_of_settings("copy", copied)));
        }
        Self { kinds: found.iter().map(|project| project.kind).collect(), lines: tables.join("\n") }
    }

    /// The offer for a system on which Postern has no sandbox. A container gets none of the owner's ignored files.
    pub fn in_container_for_project_at(root: &Path) -> Self {
        let mut found = recognise(root, &[]);
        for project in &mut found {
            if project.kind == "Python" {
                project.command = "python3 -m pytest".to_owned();
            }
        }
        let mut lines = vec![WHY_A_CONTAINER.to_owned()];
        for (name, command) in named_commands(&found) {
            lines.push(check_table(&name, &format!("{IN_CONTAINER} {command}")));
            lines.push("sandbox = false".to_owned());
        }
        Self { kinds: found.iter().map(|project| project.kind).collect(), lines: lines.join("\n") }
    }
}

/// Returns each check's name with its command.
fn named_commands(found: &[Recognised]) -> Vec<(String, &str)> {
    match found {
        [] => vec![("tests".to_owned(), "make test")],
        [only] => vec![("tests".to_owned(), &only.command)],
        several => several
            .iter()
            .map(|project| (project.kind.to_lowercase(), project.command.as_str()))
            .collect(),
    }
}

fn check_table(name: &str, command: &str) -> String {
    format!("[[check]]\nname = \"{name}\"\nrun = \"{command}\"")
}

fn recognise(root: &Path, ignored: &[String]) -> Vec<Recognised> {
    let has = |name: &str| root.join(name).exists();
    let mut found = Vec::new();
    if has("Cargo.toml") {
        let lock_file = Some("Cargo.lock").filter(|name| ignored.iter().any(|path| path == name));
        found.push(Recognised {
            kind: "Cargo",
            command: "cargo test".to_owned(),
            dependencies: lock_file,
        });
    }
    if has("package.json") {
        // npm runs the same script, whichever manager has installed the packages.
        found.push(Recognised {
            kind: "Node",
            command: "npm test".to_owned(),
            dependencies: Some("node_modules"),
        });
    }
    if PYTHON_MARKERS.into_iter().any(has) {
        let environment =
            [".venv", "venv", "env"].into_iter().find(|name| has(&format!("{name}/pyvenv.cfg")));
        let python = environment.map_or("python3".to_owned(), |name| format!("{name}/bin/python"));
        found.push(Recognised {
            kind: "Python",
            command: format!("{python} -m pytest"),
            dependencies: environment,
        });
    }
    if has("go.mod") {
        found.push(Recognised {
            kind: "Go",
            command: "go test ./...".to_owned(),
            dependencies: None,
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn offer_for_a_system_with_no_sandbox_runs_each_check_in_a_container() {
        let project = tempfile::tempdir().unwrap();
        fs::create_dir(project.path().join(".venv")).unwrap();
        for name in ["package.json", "pyproject.toml", ".venv/pyvenv.cfg"] {
            fs::write(project.path().join(name), "").unwrap();
        }
        let offer = CheckOffer::in_container_for_project_at(project.path());
        let expected = toml::toml! {
            [[check]]
            name = "node"
            run = "docker run --rm --network none -v .:/src -w /src IMAGE npm test"
            sandbox = false

            [[check]]
            name = "python"
            run = "docker run --rm --network none -v .:/src -w /src IMAGE python3 -m pytest"
            sandbox = false
        };
        assert_eq!(offer.lines.parse::<toml::Table>().unwrap(), expected);
    }
}

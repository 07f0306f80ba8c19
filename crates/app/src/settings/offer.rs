//! The lines of settings that would test a project, going by the files at its top.

use std::path::Path;

use postern_sandbox::line_of_settings;

const PYTHON_MARKERS: [&str; 5] =
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"];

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
        for project in &found {
            let name =
                if found.len() == 1 { "tests".to_owned() } else { project.kind.to_lowercase() };
            tables.push(check_table(&name, &project.command));
        }
        if found.is_empty() {
            tables.push(check_table("tests", "make test"));
        }
        let copied: Vec<&str> = found.iter().filter_map(|project| project.dependencies).collect();
        if !copied.is_empty() {
            tables.push(format!("[sandbox]\n{}", line_of_settings("copy", copied)));
        }
        Self { kinds: found.iter().map(|project| project.kind).collect(), lines: tables.join("\n") }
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

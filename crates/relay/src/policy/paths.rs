//! Paths whose content runs on the owner's machine or in their CI, or steers their other agents.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};
use postern_git::{ConfiguredPaths, files};
use serde::Deserialize;

use super::guarded::{GUARDED, rule_for_name};
use crate::error::Result;
use crate::finding::Rule;
use crate::fold::fold;
use crate::repository::Repository;

/// Patterns as in `.gitignore`, without `!`: one with no slash matches at any depth, and a folder covers its contents.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct PathPatterns(GlobSet);

impl TryFrom<Vec<String>> for PathPatterns {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let glob = |typed: &String| {
            if typed.trim_matches([' ', '.', '/']).is_empty() || typed.starts_with('!') {
                return Err(format!(
                    "`{typed}` is not a path pattern: it must name something, and can't start with !"
                ));
            }
            let pattern = fold(typed.trim());
            let pattern = pattern.trim_end_matches('/');
            let depth = if pattern.contains('/') { "" } else { "**/" };
            let glob = GlobBuilder::new(&format!("{depth}{}", pattern.trim_start_matches('/')))
                .literal_separator(true)
                .build();
            glob.map_err(|error| format!("`{typed}` is not a path pattern: {}", error.kind()))
        };
        let globs: Vec<_> = patterns.iter().map(glob).collect::<Result<_, _>>()?;
        GlobSet::new(globs).map(Self).map_err(|error| error.to_string())
    }
}

impl PathPatterns {
    pub(crate) fn matches(&self, folded: &str) -> bool {
        self.0.is_match(folded)
            || folded.match_indices('/').any(|(slash, _)| self.0.is_match(&folded[..slash]))
    }
}

/// The built-in rules, and the files of the work tree that this owner's Git runs or reads as configuration.
pub struct Guard {
    /// With folded paths.
    configured: Vec<(Rule, String)>,
}

impl Guard {
    pub fn new(repository: &Repository, paths: &ConfiguredPaths) -> Result<Self> {
        let root = repository.root();
        let common = &repository.common;
        let hooks = paths.hooks.as_ref().map_or(common.join("hooks"), |hooks| root.join(hooks));
        let mut places: Vec<_> =
            paths.includes.iter().map(|file| (Rule::GitFiles, common.join(file))).collect();
        let links = files::children(&hooks)?.into_iter().filter(|hook| hook.is_symlink());
        places.extend(links.chain([hooks]).map(|place| (Rule::Hooks, place)));
        let scripts = paths.hook_commands.iter().flat_map(|command| scripts_in(command, root));
        places.extend(scripts.map(|script| (Rule::Hooks, script)));
        // Hooks serve every worktree, and usually point into the main one.
        let main_root = if common.ends_with(".git") { common.parent() } else { None };
        let roots = [Some(root), main_root];
        let mut configured = Vec::new();
        for (rule, place) in places {
            for spelling in spellings(&place) {
                let inside =
                    roots.iter().flatten().find_map(|root| spelling.strip_prefix(root).ok());
                configured.extend(inside.map(|path| (rule, fold(&path.to_string_lossy()))));
            }
        }
        Ok(Self { configured })
    }

    /// The rule that guards a folded path, and why.
    pub fn rule_for(&self, folded: &str) -> Option<(Rule, &'static str)> {
        static PATTERNS: LazyLock<Vec<PathPatterns>> = LazyLock::new(|| {
            let compile = |patterns: &[&str]| {
                PathPatterns::try_from(patterns.iter().map(ToString::to_string).collect::<Vec<_>>())
            };
            GUARDED
                .iter()
                .map(|(.., patterns)| {
                    compile(patterns).expect("the patterns are constants, and valid")
                })
                .collect()
        });
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let touches = |place: &String| {
            is_within(folded, place)
                || is_within(place, folded)
                || (place.is_empty() && !folded.contains('/'))
        };
        let name = folded.rsplit('/').next().unwrap_or(folded);
        let rule = (GUARDED
            .iter()
            .zip(&*PATTERNS)
            .find(|(_, patterns)| patterns.matches(folded))
            .map(|((rule, ..), _)| *rule))
        .or_else(|| rule_for_name(name))
        .or_else(|| {
            self.configured.iter().find(|(_, place)| touches(place)).map(|(rule, _)| *rule)
        })?;
        GUARDED.iter().find(|(guarded, ..)| *guarded == rule).map(|(_, why, _)| (rule, *why))
    }
}

/// The files that a hook's shell command may run: each that it names, and each word that looks like the name
/// of one which is yet to be made.
fn scripts_in(command: &str, root: &Path) -> Vec<PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
    let mut scripts = Vec::new();
    for word in words.filter(|word| !word.is_empty()) {
        let file = root.join(word);
        if file.is_file() || (word.contains(['/', '.']) && !file.is_dir()) {
            scripts.push(file);
        }
    }
    scripts
}

/// A path, and where it leads. A hook is often a link to a script that is checked in, perhaps only on another branch.
fn spellings(place: &Path) -> Vec<PathBuf> {
    let follow = |link: &PathBuf| {
        Some(without_dots(&dunce::canonicalize(link.parent()?).ok()?.join(link.read_link().ok()?)))
    };
    std::iter::successors(Some(without_dots(place)), follow)
        .take(8)
        .chain(dunce::canonicalize(place))
        .collect()
}

/// Resolves `..` without asking the file system, since the path need not exist yet.
fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
        plain
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(path: &str) -> Option<Rule> {
        Guard { configured: vec![(Rule::Hooks, "tools/hooks".to_owned())] }
            .rule_for(&fold(path))
            .map(|(rule, _)| rule)
    }

    #[test]
    fn other_spellings_of_a_guarded_path_are_guarded() {
        for path in [
            ".GitHub/Workflows/a.yml",
            ".github./workflows /a.yml",
            ".git\u{200c}hub/wor\u{212a}flow\u{17f}/a",
            r".github\workflows\a",
            ".github",
        ] {
            assert_eq!(rule(path), Some(Rule::Ci), "{path}");
        }
        assert_eq!(rule("web/.ENVRC::$DATA"), Some(Rule::Environment));
        assert_eq!([rule("Tools/Hooks/pre-commit"), rule("tools")], [Some(Rule::Hooks); 2]);
    }

    #[test]
    fn each_tool_is_guarded_under_all_of_its_names() {
        let names = [
            (
                Rule::Ci,
                "Jenkinsfile ci/Jenkinsfile.release JenkinsfileNightly Jenkinsfile.groovy a.Jenkinsfile",
            ),
            (
                Rule::Hooks,
                "lefthook.jsonc lefthook-local.yml .lefthook.toml .config/lefthook-local.yaml",
            ),
            (
                Rule::Environment,
                "mise.toml a/mise.local.toml .mise.ci.local.toml mise/config.toml a/mise/config.ci.toml \
                 .mise/config.toml .config/mise.toml .config/mise/conf.d/a.toml .miserc.toml .rtx.local.toml \
                 mise-tasks/build mise/tasks/build .tool-versions mise.lock .config",
            ),
            (Rule::Editor, ".zed/debug.json a/.zed/tasks.json .run/App.run.xml"),
            (
                Rule::AgentInstructions,
                "opencode.json a/opencode.jsonc .opencode/plugins/a.ts .kiro/hooks/a.kiro.hook .kiroignore \
                 .junie/guidelines.md .aiignore .rules .roomodes a/CLAUDE.md .clinerules/a.md",
            ),
        ];
        for (expected, paths) in names {
            for path in paths.split(' ') {
                assert_eq!(rule(path), Some(expected), "{path}");
            }
        }
    }

    #[test]
    fn neighbours_of_guarded_paths_are_not() {
        for path in [
            ".github/ISSUE_TEMPLATE/bug.md",
            "docs/workflows/a.yml",
            "tools/hooks.md",
            "src/agents.rs",
            "src/codeowners/parse.go",
            ".vscode/extensions.json",
            "src/JenkinsfileParser.java",
            "io/jenkins/jenkinsfile/runner/App.java",
            "docs/jenkinsfile.md",
            "src/mise/main.rs",
            "promise.toml",
            ".config/nextest.toml",
            "udev/99-usb.rules",
        ] {
            assert_eq!(rule(path), None, "{path}");
        }
    }

    #[test]
    fn owners_patterns_read_as_in_gitignore() {
        let patterns = PathPatterns::try_from(
            ["*.SQL", "deploy/", "./ops/*.sh", "/Makefile"].map(String::from).to_vec(),
        )
        .unwrap();
        let matches = |path| patterns.matches(&fold(path));
        assert!(["db/1.sql", "a/deploy/b/c", "ops/x.sh", "makefile"].into_iter().all(matches));
        assert!(!["sql", "deployment", "ops/sub/x.sh", "a/Makefile"].into_iter().any(matches));
    }
}

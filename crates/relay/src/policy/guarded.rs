//! The names of the files that other tools run or obey.

use crate::finding::Rule;

/// Patterns as in `.gitignore`. A folder's own name counts too, since a link of that name would redirect it.
pub const GUARDED: [(Rule, &str, &[&str]); 7] = [
    (
        Rule::Ci,
        "it defines what CI runs",
        &[
            "/.github/workflows",
            "/.github/actions",
            "/.github/dependabot.y*ml",
            "/.gitea/workflows",
            "/.forgejo/workflows",
            ".gitlab-ci.y*ml",
            "/.gitlab/ci",
            "/.circleci",
            "/.buildkite",
            "/.ci",
            "/.travis.yml",
            "/.drone.y*ml",
            "/.woodpecker*",
            "/.cirrus.*",
            "/.semaphore",
            "/.teamcity",
            "/.tekton",
            "/.builds",
            "azure-pipelines*.y*ml",
            "/.azure-pipelines",
            "/bitbucket-pipelines.yml",
            "/appveyor.yml",
            "/.appveyor.yml",
            "/cloudbuild.y*ml",
            "/buildspec.y*ml",
        ],
    ),
    (
        Rule::Hooks,
        "Git runs it as a hook",
        &[
            ".husky",
            ".githooks",
            "/.pre-commit-config.y*ml",
            "/lefthook*.{yml,yaml,toml,json,jsonc}",
            "/.lefthook*",
            "/.config/lefthook*",
            ".lintstagedrc*",
            "lint-staged.config.*",
        ],
    ),
    (
        Rule::GitFiles,
        "it changes what Git runs or fetches",
        &[".gitattributes", ".gitmodules", ".lfsconfig"],
    ),
    (
        Rule::Environment,
        "shells and build tools act on it unasked",
        &[
            ".envrc",
            ".envrc.*",
            "**/.cargo/config",
            "**/.cargo/config.toml",
            ".devcontainer",
            ".devcontainer.json",
            // mise. The star is an environment's name, or `local`.
            "{mise,.mise,.rtx}.{toml,lock}",
            "{mise,.mise,.rtx}.*.{toml,lock}",
            "**/mise/{config.toml,config.*.toml,conf.d,tasks}",
            ".mise",
            "**/.config/{mise,miserc.toml}",
            ".miserc.toml",
            "{mise-tasks,.mise-tasks}",
            // mise runs the commands in its templates.
            ".tool-versions",
        ],
    ),
    (
        Rule::Editor,
        "editors run the tasks and servers that it names",
        &[
            "**/.vscode/{tasks,launch,settings,mcp}.json",
            "*.code-workspace",
            ".mcp.json",
            "**/.zed/{tasks,debug,settings}.json",
            "**/.idea/{runConfigurations,workspace.xml,startup.xml,watcherTasks.xml,tools}",
            "*.run.xml",
            ".dir-locals.el",
            ".exrc",
            ".nvim.lua",
            ".nvimrc",
        ],
    ),
    (Rule::Codeowners, "it decides who must review", &[]),
    (
        Rule::AgentInstructions,
        "it steers other agents",
        &[
            "AGENTS.md",
            "AGENTS.*.md",
            "AGENT.md",
            ".agents",
            ".aider*",
            // Amazon Q and Kiro.
            "{.amazonq,AmazonQ.md,.kiro,.kiroignore}",
            ".amp",
            "{.augment,.augment-guidelines,.augmentignore}",
            "{.claude,CLAUDE.md,CLAUDE.local.md}",
            "{.cline,.clinerules*,.clineignore}",
            ".codex",
            ".continue",
            // Copilot.
            "/.github/{copilot-instructions.md,mcp.json,lsp.json}",
            "/.github/{instructions,prompts,agents,chatmodes,skills,hooks,copilot,extensions}",
            "{.crush.json,crush.json,.crushrc,crushrc,CRUSH.md,CRUSH.local.md}",
            "{.cursor,.cursorrules,.cursorignore}",
            ".factory",
            "{.gemini,GEMINI.md}",
            "{.goose,.goosehints}",
            // Junie and JetBrains' AI Assistant.
            "{.junie,.aiassistant,.aiignore}",
            "**/.ai/mcp",
            "{.kilo,.kilocode*,kilo.json,kilo.jsonc}",
            "{.opencode,opencode.json,opencode.jsonc}",
            // opencode loads the plugins that it names.
            "/tui.{json,jsonc}",
            ".openhands",
            "{.qwen,QWEN.md,.qwenignore}",
            "{.roo,.roomodes,.roorules*,.rooignore}",
            ".warp",
            "/WARP.md",
            "{.windsurf,.windsurfrules,.devin}",
            // Zed.
            "/.rules",
        ],
    ),
];

/// Names that are guarded at any depth, but not what is under them. Most are folders that hold guarded files: as a link
/// or a submodule, each would bring in content that no pattern sees.
const NAMES: [(Rule, &[&str]); 5] = [
    (Rule::Codeowners, &["codeowners"]),
    (Rule::Ci, &[".github", ".gitea", ".forgejo", ".gitlab"]),
    (Rule::Environment, &[".cargo", ".config", "mise"]),
    (Rule::Editor, &[".vscode", ".zed", ".idea"]),
    (Rule::AgentInstructions, &[".ai"]),
];

/// The endings of sources, documents and pictures. A file that has one is about Jenkinsfiles, and isn't one.
const NOT_PIPELINES: [&str; 27] = [
    "adoc",
    "c",
    "class",
    "cpp",
    "cs",
    "go",
    "h",
    "html",
    "java",
    "jelly",
    "js",
    "json",
    "jsx",
    "kt",
    "md",
    "php",
    "png",
    "properties",
    "py",
    "rb",
    "rs",
    "rst",
    "scala",
    "svg",
    "ts",
    "tsx",
    "xml",
];

/// The rule that guards a file by its folded name alone.
pub fn rule_for_name(name: &str) -> Option<Rule> {
    // A pipeline's name is free, but by custom is `Jenkinsfile.release`, `JenkinsfileNightly` or `deploy.jenkinsfile`.
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    if ending == "jenkinsfile"
        || (name.starts_with("jenkinsfile") && !NOT_PIPELINES.contains(&ending))
    {
        return Some(Rule::Ci);
    }
    NAMES.iter().find(|(_, names)| names.contains(&name)).map(|(rule, _)| *rule)
}

//! Completions: what the binary answers, and what real shells make of its scripts.

use std::path::Path;

use crate::support::{DATABASE, POSTERN, Repo, World, needs};

fn owner_with_tasks() -> Repo {
    let owner = Repo::shop();
    owner.git(&["branch", "-D", "agent/work"]);
    for name in ["fix", "port"] {
        owner.postern(&["task", "add", name, "Some work"]).ok();
    }
    owner
}

/// Returns what bash is offered at the end of `line`, with a space between two candidates.
#[track_caller]
fn offered(owner: &Repo, line: &str) -> String {
    let mut arguments = vec!["completions", "bash", "--", "postern"];
    arguments.extend(line.split(' '));
    let output = owner.postern(&arguments).ok();
    assert_eq!(output.stderr, "", "{line}");
    output.stdout.lines().collect::<Vec<_>>().join(" ")
}

#[test]
fn every_argument_that_takes_a_task_offers_the_tasks() {
    let owner = owner_with_tasks();
    let commands = "run,diff,comment,merge,merge fix,watch,stop,check,shell,log,accept,reject,undo,connect,\
        task invite,task show,task edit,task close,task retarget,task reopen,\
        run new Title --after,task add new Title --after,task retarget fix --after,-v diff --stat";
    for command in commands.split(',') {
        assert_eq!(offered(&owner, &format!("{command} ")), "fix port", "{command}");
    }
    assert_eq!(offered(&owner, "diff p"), "port");
}

#[test]
fn every_argument_that_takes_a_branch_offers_the_branches() {
    let owner = owner_with_tasks();
    owner.git(&["branch", "$(date)"]);
    owner.git(&["symbolic-ref", "refs/heads/master", "refs/heads/main"]);
    for line in
        ["share --read ", "serve relay --branch ", "--branch ", "install codex relay --branch "]
    {
        assert_eq!(offered(&owner, line), "agent/fix agent/port main", "{line}");
    }
}

#[test]
fn agents_branches_are_not_offered_as_a_base() {
    let owner = owner_with_tasks();
    owner.git(&["branch", "release"]);
    for line in ["task add new Title --base ", "run new Title --base ", "task retarget fix "] {
        assert_eq!(offered(&owner, line), "main release", "{line}");
    }
}

#[test]
fn agents_are_offered_with_those_of_the_settings() {
    let owner = Repo::shop();
    owner.configure("[agent.mine]\ncommand = ['mine']");
    assert_eq!(offered(&owner, "run fix --agent "), "claude codex copilot gemini mine opencode");
    assert_eq!(offered(&owner, "shell --agent g"), "gemini");
}

#[test]
fn other_arguments_offer_no_task() {
    let owner = owner_with_tasks();
    for line in ["task add ", "comment fix ", "run fix --body-file ", "shell -- ", "man "] {
        assert_eq!(offered(&owner, line), "", "{line}");
    }
}

#[test]
fn commands_flags_and_their_values_are_offered() {
    let owner = Repo::shop();
    assert_eq!(offered(&owner, "st"), "status stop");
    assert_eq!(offered(&owner, "share --pub"), "--public-url");
    assert_eq!(offered(&owner, "serve tracker --forge "), "github gitea");
}

#[test]
fn tasks_are_those_of_the_repository_that_is_named() {
    let owner = owner_with_tasks();
    let elsewhere = Repo::init(&owner.world, "elsewhere", &[]);
    let path = owner.path.display();
    for line in [
        format!("--repo {path} diff "),
        format!("diff --repo={path} "),
        format!("diff --repo = '{path}' "),
        "--repo ~/../shop diff ".to_owned(),
    ] {
        assert_eq!(offered(&elsewhere, &line), "fix port", "{line}");
    }
}

#[test]
fn branch_that_an_agent_named_is_offered_only_if_a_shell_takes_it_as_text() {
    let owner = owner_with_tasks();
    for name in ["$(date)", "a;b", "`date`", "it's", "x\u{202e}y", "-n", "7", "deep/down"] {
        owner.git(&["branch", &format!("agent/{name}")]);
    }
    assert_eq!(offered(&owner, "diff "), "agent/-n agent/7 deep/down fix port");
}

#[test]
fn nothing_is_offered_or_made_where_postern_has_not_been_used() {
    let owner = Repo::shop();
    let outside = Repo::at(&owner.world, owner.world.folder(), "Owner");
    let files = || owner.run("find", &[owner.world.path().to_str().unwrap()], b"").ok().stdout;
    let before = files();
    assert_eq!(offered(&outside, "diff "), "");
    assert_eq!(offered(&outside, "share --read "), "");
    assert_eq!(offered(&owner, "share --read m"), "main");
    assert_eq!(offered(&owner, "diff "), "");
    assert_eq!(files(), before);

    owner.configure("");
    let before = files();
    assert_eq!(offered(&owner, "diff "), "");
    assert_eq!(files(), before);
}

#[test]
fn completing_leaves_a_lost_database_for_a_command_to_report() {
    let owner = owner_with_tasks();
    for ending in ["", "-wal", "-shm"] {
        let _ = std::fs::remove_file(owner.path.join(format!("{DATABASE}{ending}")));
    }
    assert_eq!(offered(&owner, "diff "), "");
    owner.postern(&["status"]).fails(0, "A damaged or lost database");
}

#[test]
fn completing_does_not_upgrade_the_database() {
    let owner = Repo::shop();
    owner.configure("");
    let database = rusqlite::Connection::open(owner.path.join(DATABASE)).unwrap();
    database.execute_batch(include_str!("../../crates/store/src/schema/1.sql")).unwrap();
    database.pragma_update(None, "user_version", 1).unwrap();

    assert_eq!(offered(&owner, "diff "), "");
    assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
}

#[test]
fn shells_without_task_names_get_a_script_that_knows_the_flags() {
    for shell in ["elvish", "powershell"] {
        assert!(World::new().postern(&["completions", shell]).ok().stdout.contains("--public-url"));
    }
}

/// Returns an owner who has `postern` on the `PATH`, this shell's script at `file` in their home, and a file `my plan.md`.
fn owner_with_script(shell: &str, file: &str) -> Repo {
    let mut owner = owner_with_tasks();
    owner.write(&format!("../home/{file}"), owner.postern(&["completions", shell]).ok().stdout);
    owner.write("my plan.md", "The plan");
    let folder = Path::new(POSTERN).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    owner.world = owner.world.with("PATH", path).with("TERM", "xterm");
    owner
}

/// A command in which Tab has to fill in a command, a task after a flag's `=`, and a file's name that needs quoting.
const KEYS: &str = "postern tas\tadd next Title --after=p\t --body-file my\t";

#[track_caller]
fn assert_keys_were_completed(owner: &Repo) {
    let task = owner.postern(&["task", "show", "next", "--json"]).json();
    assert_eq!(task["after"], "port");
    assert_eq!(task["body"], "The plan");
}

#[test]
fn tab_works_in_bash() {
    needs!(Bash);
    let owner = owner_with_script("bash", ".bashrc");
    owner.run("bash", &["-i"], format!("{KEYS}\n").as_bytes()).ok();
    assert_keys_were_completed(&owner);
}

#[test]
fn first_tab_works_in_zsh() {
    needs!(Zsh);
    let owner = owner_with_script("zsh", "functions/_postern");
    let settings = "fpath=(~/functions $fpath); autoload compinit; compinit -u; PS1='ready> '";
    owner.write("../home/.zshrc", settings);
    // Zsh completes only at a terminal, which another zsh provides.
    let typist = r#"zmodload zsh/zpty; zpty shell zsh -d -i; zpty -r shell seen '*ready> *'
        zpty -w shell "$1; exit"; zpty -r shell"#;
    owner.run("zsh", &["-fc", typist, "typist", KEYS], b"");
    assert_keys_were_completed(&owner);
}

#[test]
fn fish_offers_commands_tasks_and_files() {
    needs!(Fish);
    let owner = owner_with_script("fish", ".config/fish/completions/postern.fish");
    let offered = |line| owner.run("fish", &["-c", "complete -C $argv[1]", line], b"").ok().stdout;
    assert_eq!(offered("postern mer"), "merge\tCheck a task and merge it\n");
    assert_eq!(offered("postern diff "), "fix\nport\n");
    assert_eq!(offered("postern run next Title --after=p"), "--after=port\n");
    assert_eq!(offered("postern run next Title --body-file my").trim_end(), "my plan.md");
}

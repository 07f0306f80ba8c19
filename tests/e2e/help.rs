//! The first page of help, and the man pages.

use crate::support::{Repo, World};

#[test]
fn command_of_tasks_that_is_typed_alone_is_pointed_to() {
    let world = World::new();
    for command in ["list", "show", "close"] {
        world.postern(&[command, "fix"]).fails(2, &format!("'task {command}'"));
    }
    let under_another = world.postern(&["token", "show"]).fails(2, "unrecognized");
    assert!(!under_another.stderr.contains("task"), "{under_another}");
}

#[test]
fn help_lists_the_commands_by_job() {
    insta::assert_snapshot!(World::new().postern(&["--help"]).ok().stdout, @r"
    Let AI agents work on a Git repository without trusting them

    Usage: postern <COMMAND>
           postern [--repo <PATH>] --branch <NAME>

    Every day:
      run          Put an agent to work on a task, in a sandbox
      status       Show what needs you, how each task stands, and what is shared
      review       Read, comment on, check and merge tasks in your browser
      diff         Show what a task changes, or one submission's commits
      comment      Comment on a task, or on lines of it
      merge        Check a task and merge it

    Look after tasks:
      task         Add, list, show, edit and close tasks
      watch        Follow what a task's agent says and runs
      stop         Stop a task's agent, or its connection to a sandbox
      check        Run your checks, such as tests, on a task
      shell        Open a shell in a task's sandbox
      prune        Clear away the tasks that are over

    Decide on what agents have sent:
      log          List what agents have sent, newest first
      accept       Accept work that was held for your review
      reject       Turn down work that was held for your review
      undo         Take back a submission or a merged task

    Let in agents that you start yourself:
      connect      Clone a task into a sandbox of yours, and serve it there
      share        Serve branches to agents over HTTP, as Git and as MCP
      token        Make, list and revoke the tokens for `postern share`
      serve        Run an MCP server on stdio, for an editor to start

    Read issues and pull requests:
      report       Write a project update from issues, pull requests and tasks
      ask          Ask a model about issues and pull requests, and check its answer

    Work with MCP servers:
      mcp          List, call, test and check any MCP server
      install      Add an MCP server to an editor, and see that it answers

    Set up:
      doctor       Say what this machine lacks, and how to mend it
      service      Bring runs, connections and shares back after a restart
      completions  Print a shell's completion script
      man          Write the man pages into a folder

    Options:
          --branch <NAME>  With no command: the same as `postern serve relay --branch NAME`
          --repo <PATH>    The repository [default: the one around the current folder] [alias: --local]
      -v, --verbose...     Log each request on stderr. With -vv, log each Git process too
      -h, --help           Print help; -h is shorter than --help
      -V, --version        Print version

    Example:
      postern run fix 'Round prices half up' --agent codex

    `postern help COMMAND` says more about a command.
    ");
}

#[test]
fn every_way_to_ask_for_help_gives_the_same_page() {
    let world = World::new();
    let page = world.postern(&["--help"]).ok().stdout;
    assert_eq!(world.postern(&["-h"]).ok().stdout, page);
    assert_eq!(world.postern(&["help"]).ok().stdout, page);
    assert_eq!(world.postern(&[]).fails(2, "Usage").stderr, page);
}

/// Clap doesn't wrap that list, so a longer summary belongs in the command's second paragraph.
#[test]
fn each_commands_summary_fits_a_narrow_terminal() {
    let page = World::new().postern(&["--help"]).ok().stdout;
    for line in page.lines().take_while(|line| *line != "Options:") {
        assert!(line.chars().count() <= 80, "{line}");
    }
}

#[test]
fn man_pages_have_each_commands_flags_and_the_global_ones() {
    let owner = Repo::shop();
    owner.postern(&["man", "man/man1"]).ok();
    assert!(owner.read("man/man1/postern.1").contains(r"postern\-run(1)"));
    let page = owner.read("man/man1/postern-token-add.1");
    assert!(page.contains(r"\-\-expires"));
    assert!(page.contains(r"\-\-repo"));
}

/// The help is the only place that documents these fields.
#[test]
fn help_names_every_field_of_a_task_a_submission_and_the_status() {
    let owner = Repo::shop();
    let share = owner.share(&[]);
    let agent = share.agent();
    agent.commit("Add a note", &[("note.txt", "Hello\n")]);
    agent.git(&["push"]);

    for command in [&["task", "list"][..], &["log"], &["status"]] {
        let help = owner.postern(&[command, &["--help"]].concat()).ok().stdout;
        let words: Vec<_> = help.split(|letter: char| !letter.is_alphabetic()).collect();
        let printed = owner.postern(&[command, &["--json"]].concat()).json();
        let object = printed.get(0).unwrap_or(&printed);
        for field in object.as_object().unwrap().keys() {
            assert!(words.contains(&field.as_str()), "the help of {command:?} lacks {field}");
        }
    }
}

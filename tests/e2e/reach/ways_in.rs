//! A `connect` that can't begin says why.

use super::Sandbox;

#[test]
fn failing_commands_own_words_are_shown_from_both_of_its_outputs() {
    let script = r"echo 'OCI runtime exec failed'; printf 'no such \033[2Jhost' >&2; exit 255";
    insta::assert_snapshot!(Sandbox::new().try_connect("fix", &[], script), @r"
    --- stderr
      | no such \u{1b}[2Jhost
      | OCI runtime exec failed
    error: `sh` failed (exit status: 255)
    hint: see that the same command, followed by `sh`, gives you a shell in the sandbox
    --- exit 1
    ");
}

#[test]
fn what_the_sandbox_lacks_is_named() {
    let sandbox = Sandbox::new();
    sandbox.try_connect("fix", &[], "PATH=$PWD").fails(1, "the sandbox needs `sh`");
    sandbox.try_connect("fix", &[], "ln -s /bin/sh .; PATH=$PWD").fails(1, "no Git, no Python 3.8");
    let script = "ln -s \"$(command -v git)\" .; ln -s /bin/false python3; PATH=$PWD";
    sandbox.try_connect("fix", &[], script).fails(1, "the sandbox has no Python 3.8 or later\n");
}

#[test]
fn command_that_passes_no_input_on_is_told_of_the_flag() {
    Sandbox::new().try_connect("fix", &[], "exec </dev/null").fails(1, "need -i");
}

#[test]
fn command_that_cannot_be_started_or_is_not_given_is_refused() {
    let owner = Sandbox::new().owner;
    owner.postern(&["connect", "fix", "--", "no-such-program box"]).fails(1, "as separate words");
    owner.postern(&["connect", "fix", "--", "env", "sh"]).fails(1, "leave the shell off");
    owner.postern(&["connect", "fix", "--", "false", "--read", "main"]).fails(1, "before the `--`");
    owner.postern(&["connect", "fix"]).fails(2, "needs a command that enters");
}

#[test]
fn endless_banner_is_refused() {
    Sandbox::new().try_connect("fix", &[], "exec cat /dev/zero").fails(1, "over 1 MiB");
}

#[test]
fn task_that_no_agent_could_work_on_starts_no_command() {
    let sandbox = Sandbox::new();
    sandbox.try_connect("fox", &[], "").fails(1, "did you mean fix?");
    sandbox
        .try_connect("fix", &["--write", "bots/*"], "")
        .fails(2, "agents may write bots/*, and not agent/fix");
    sandbox.owner.postern(&["task", "close", "fix"]).ok();
    sandbox.try_connect("fix", &[], "").fails(1, "postern task reopen fix");
    assert!(!sandbox.home.join("pid").exists());
}

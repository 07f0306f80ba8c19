//! What a check can't see, can't change, and can't leave behind.

use std::io::Read;
use std::os::unix::net::UnixListener;

use crate::support::{POSTERN, needs, wait_until};
use crate::tasks::OnTask;

#[test]
fn check_sees_none_of_the_owners_files_variables_descriptors_or_processes() {
    needs!(Bubblewrap);
    let look = "cat ~/diary $TOP/beside $TOP/shop/draft .git/postern/config.toml /proc/[0-9]*/environ /proc/[0-9]*/cmdline
        cat <&7; cat /proc/1/fd/7; env; ls /etc /run $TOP/socket; echo processes $(ls -d /proc/[0-9]* | wc -l)";
    let mut work = OnTask::sandboxed(&format!("{{ {look}; }} 2>/dev/null | tr '\\0' '\\n'"), "");
    for file in ["../home/diary", "../beside", "draft"] {
        work.owner.write(file, "canary\n");
    }
    let _socket = UnixListener::bind(work.owner.world.path().join("socket")).unwrap();
    work.set_variable("FORGE_TOKEN", "canary");
    let run = work.owner.run("sh", &["-c", "exec $0 check fix 7<../beside", POSTERN], b"").ok();
    let seen = super::output_of_check(&run);
    assert!(!seen.contains("canary"), "{seen}");
    for line in ["[[check]]", "shadow", "ssh", &format!("{}/socket", work.top())] {
        assert!(seen.lines().all(|other| other != line), "{line}: {seen}");
    }
    let processes: u32 =
        seen.lines().last().unwrap().strip_prefix("processes ").unwrap().parse().unwrap();
    assert!(processes < 10, "{processes}");
}

#[test]
fn check_has_no_privilege_even_for_root() {
    needs!(Bubblewrap);
    let run = "grep ^CapEff /proc/self/status
        for path in /usr/bin /proc/sys/kernel/core_pattern /proc/1/exe; do test -w $path && echo can write $path; done
        chmod --reference=/dev/null /dev/null 2>/dev/null && echo can change a device; true";
    assert_eq!(OnTask::sandboxed(run, "").printed(), "CapEff:\t0000000000000000\n");
}

#[test]
fn check_cannot_use_the_kernels_keyrings() {
    needs!(Bubblewrap, Perl);
    let keyctl = if cfg!(target_arch = "x86_64") { 250 } else { 219 };
    let run = format!("perl -e 'print syscall({keyctl}, 0, -3, 1), qq( $!)'");
    assert_eq!(OnTask::sandboxed(&run, "").printed(), "-1 Operation not permitted\n");
}

#[test]
fn nothing_outlives_a_check_that_ends() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("", "");
    work.set_check(&format!("{} sleep 0.2", work.sleeper()), "");
    work.check().ok();
    assert!(!work.has_sleeper());
}

#[test]
fn nothing_outlives_postern_and_the_check_has_no_result() {
    needs!(Bubblewrap);
    for signal in ["INT", "KILL"] {
        let work = OnTask::sandboxed("", "");
        work.set_check(&format!("{} sleep 600", work.sleeper()), "");
        let mut check = work.start(&["check", "fix"]);
        work.await_sleeper();
        assert_eq!(work.check_state(), "running");
        work.owner.world.signal(&check, signal);
        check.0.wait().unwrap();
        wait_until(|| !work.has_sleeper());
        assert_eq!(work.check_state(), "not_run");
        work.set_check("true", "");
        work.check().ok();
    }
}

#[test]
fn time_output_and_processes_are_limited() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("sleep 600", "timeout = '1s'");
    assert!(work.check().fails(1, "failed").stdout.contains("time limit of 1s"));

    work.set_check("yes $(printf %08000d 0)", "");
    let flood = work.owner.run("sh", &["-c", "exec $0 check fix 2>/dev/null", POSTERN], b"");
    assert!(flood.stdout.contains("64.0 MiB of output"), "{flood}");

    work.set_check("for n in $(seq 4500); do sleep 600 & done; sleep 600", "timeout = '100s'");
    let crowd = work.check().fails(1, "failed");
    assert!(
        crowd.stderr.contains("limit of 4096 processes") || crowd.stderr.contains("fork"),
        "{crowd}"
    );
}

#[test]
fn links_that_a_check_leaves_lead_postern_nowhere() {
    needs!(Bubblewrap);
    let plant = "mv ~/tools ~/moved && ln -s /oldroot$TOP/outside ~/tools
        rm -rf .git web && ln -s $TOP/outside .git && ln -s $TOP/outside web && ln -s $TOP/outside ~/more";
    let more = "[sandbox]\nread = ['~/tools/sdk/version']\ncopy = ['web/local']";
    let work = OnTask::sandboxed(plant, more);
    work.owner.write("../home/tools/sdk/version", "7\n");
    work.owner.write("../outside/local", "mine\n");
    work.owner.write("web/local", "first\n");
    work.check().ok();

    work.owner.write("web/local", "second\n");
    work.set_check("cat ~/tools/sdk/version web/local; git status --short", more);
    assert_eq!(work.printed(), "7\nsecond\n");
    work.own(&["merge", "fix"]).ok();
    work.own(&["prune"]).ok();
    assert_eq!(work.owner.run("ls", &["-A", "../outside"], b"").ok().stdout, "local\n");
    assert_eq!(work.owner.read("../outside/local"), "mine\n");
}

#[test]
fn folder_that_holds_the_repository_or_the_cache_shows_neither() {
    needs!(Bubblewrap);
    let more = "[sandbox]\nread = ['$TOP/code']";
    let mut work = OnTask::sandboxed("find $TOP/code -type f", more);
    work.owner.write("../code/library", "");
    work.owner.git(&["worktree", "add", "-q", "../code/private", "-b", "private"]);
    work.set_variable("XDG_CACHE_HOME", "$TOP/code/cache");
    assert_eq!(work.printed(), format!("{}/code/library\n", work.top()));

    for (path, reason) in [
        ("~/", "all of your home"),
        ("/", "all of your home"),
        ("../shop/.git", "a checkout of its own"),
    ] {
        work.set_check("true", &format!("[sandbox]\nread = ['{path}']"));
        work.check().fails(1, reason);
    }
}

#[test]
fn bubblewrap_that_is_forbidden_runs_nothing() {
    needs!(Bubblewrap);
    let mut work = OnTask::sandboxed(
        "touch $TOP/ran",
        "sandbox = false\n[[check]]\nname = 'confined'\nrun = 'true'",
    );
    work.owner = work.owner.with_forbidden_bubblewrap();
    work.check().fails(1, "setting up uid map").fails(1, "user namespaces");
    assert!(!work.owner.world.path().join("ran").exists());
}

#[test]
fn check_can_be_interrupted_while_a_pipe_of_the_last_one_holds_git_up() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("mkfifo .gitignore", "");
    work.check().ok();
    work.set_check("sleep 600", "");
    let mut check = work.start(&["check", "fix"]);
    wait_until(|| work.check_state() == "running");
    work.owner.world.signal(&check, "INT");
    let mut said = String::new();
    check.0.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert!(said.contains("was interrupted"), "{said}");
    work.set_check("test ! -e .gitignore", "");
    work.own(&["check", "fix", "--fresh"]).ok();
}

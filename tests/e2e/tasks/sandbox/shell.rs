//! `postern shell`.

use std::fs::File;
use std::io::{Read, Write};

use rustix::termios::{self, Winsize};

use crate::support::{POSTERN, Running, needs};
use crate::tasks::OnTask;
use crate::workbench::pty;

#[test]
fn command_has_its_own_three_streams_and_shares_the_checks_home() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("cat ~/left", "");
    let words = [
        "shell",
        "fix",
        "--",
        "sh",
        "-c",
        "tee ~/left; cat note.txt >&2; echo \"$0\"",
        "two words",
    ];
    let run = work.owner.run(POSTERN, &words, b"typed\n").ok();
    assert_eq!(run.stdout, "typed\ntwo words\n");
    assert_eq!(run.stderr, "harmless\n");
    assert_eq!(work.printed(), "typed\n");
    work.own(&["shell", "fix", "--", "false"]).fails(1, "exit status: 1");
}

#[track_caller]
fn await_text(mut screen: &File, text: &str) {
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains(text) {
        let mut byte = [0];
        screen
            .read_exact(&mut byte)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&shown)));
        shown.extend(byte);
    }
}

#[test]
fn shell_has_a_terminal_of_its_own_and_leaves_the_owners_as_it_was() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("true", "");
    let (keyboard, terminal) = pty::open();
    termios::tcsetwinsize(
        &terminal,
        Winsize { ws_row: 31, ws_col: 97, ws_xpixel: 0, ws_ypixel: 0 },
    )
    .unwrap();
    let modes = termios::tcgetattr(&terminal).unwrap().local_modes;
    let owners_terminal = rustix::fs::fstat(&terminal).unwrap().st_dev;
    let mut command = work.owner.world.command(POSTERN, &["shell", "fix", "--repo=shop"]);
    let mut shell =
        Running(command.stdin(terminal.try_clone().unwrap()).stdout(terminal).spawn().unwrap());
    drop(command);

    let enter = |line: &str| (&keyboard).write_all(format!("{line}\r").as_bytes()).unwrap();
    enter(&format!("test $(stat -Lc %d /dev/stdin) != {owners_terminal} && stty size"));
    await_text(&keyboard, "31 97");
    enter("sh -c 'echo asleep-$((6 * 7)); exec sleep 600'");
    await_text(&keyboard, "asleep-42");
    enter("\x03");
    enter("cat note.txt; exit");
    await_text(&keyboard, "harmless");
    assert!(shell.0.wait().unwrap().success());
    assert_eq!(termios::tcgetattr(&keyboard).unwrap().local_modes, modes);
}

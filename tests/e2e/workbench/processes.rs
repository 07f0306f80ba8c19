//! No server outlives the command that started it.

use std::fs::File;
use std::io::Read;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{POSTERN, Running, World};

/// A launcher and its child, which both ignore a polite `kill`, and hold a pipe open for as long as either lives.
const STUBBORN: &str = "trap '' TERM; exec 3>alive; sleep 600 & ";

/// Returns once `postern` and everything that it started have ended.
fn exit_code(timeout: &str, rest_of_server: &str, signal: Option<Signal>) -> Option<i32> {
    let world = World::new();
    world.run(&mut world.command("mkfifo", &["alive"]), b"").ok();
    let server = format!("{STUBBORN}{rest_of_server}");
    let args = ["mcp", "list", "--timeout", timeout, "--", "sh", "-c", &server, POSTERN];
    let (keyboard, terminal) = super::pty::open();
    let mut postern = Running(world.command(POSTERN, &args).stderr(terminal).spawn().unwrap());
    let mut alive = File::open(world.path().join("alive")).unwrap();
    if signal == Some(Signal::HUP) {
        drop(keyboard);
    }
    if let Some(signal) = signal {
        kill_process(Pid::from_child(&postern.0), signal).unwrap();
    }
    let code = postern.0.wait().unwrap().code();
    let (sender, closed) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(alive.read_to_end(&mut Vec::new())));
    closed
        .recv_timeout(std::time::Duration::from_secs(60))
        .expect("a process was left behind")
        .unwrap();
    code
}

#[test]
fn what_a_working_server_started_is_ended() {
    assert_eq!(exit_code("30s", r#"exec "$0" serve starter"#, None), Some(0));
}

#[test]
fn silent_server_is_ended() {
    assert_eq!(exit_code("200ms", "wait", None), Some(1));
}

#[test]
fn server_is_ended_on_ctrl_c_on_kill_and_when_the_terminal_closes() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        assert_eq!(exit_code("10m", "wait", Some(signal)), Some(1));
    }
}

//! A child for code that blocks.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::{Group, Pipes, not_piped, start_in_turn};

/// A running program. Dropping it leaves the program running.
pub struct Child(Box<dyn ChildWrapper>);

impl Child {
    pub fn spawn(command: Command, group: Group) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        match group {
            Group::Own => {
                #[cfg(unix)]
                command.wrap(process_wrap::std::ProcessGroup::leader());
                #[cfg(windows)]
                command
                    .wrap(process_wrap::std::CreationFlags(super::CREATE_NEW_PROCESS_GROUP))
                    .wrap(process_wrap::std::JobObject);
            }
            Group::OwnSession => {
                #[cfg(unix)]
                command.wrap(process_wrap::std::ProcessSession);
                #[cfg(windows)]
                command.wrap(process_wrap::std::CreationFlags(super::CREATE_NO_WINDOW));
            }
            Group::Inherited => {}
        }
        start_in_turn(|| command.spawn()).map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.0.stdout().take()
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.0.stdin().take()
    }

    /// Takes the streams of a command that has all three piped.
    pub fn take_pipes(&mut self) -> io::Result<Pipes<ChildStdin, ChildStdout, ChildStderr>> {
        Ok(Pipes {
            stdin: self.take_stdin().ok_or_else(not_piped)?,
            stdout: self.take_stdout().ok_or_else(not_piped)?,
            stderr: self.0.stderr().take().ok_or_else(not_piped)?,
        })
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait()
    }

    /// Asks the group to end, with a signal that lets it tidy up. Windows has no such signal, and ends it at once.
    pub fn terminate(&mut self) {
        // Signalling fails when the group is empty, which is the aim.
        #[cfg(unix)]
        let _ = self.0.signal(super::SIGTERM);
        #[cfg(not(unix))]
        let _ = self.0.start_kill();
    }

    /// Ends the group at once, and waits for its leader.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        let _ = self.0.start_kill();
        self.wait()
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use super::*;

    /// Starts a shell whose own child keeps stdout open, and returns once that child exists.
    fn shell_with_a_child() -> (Child, impl Read) {
        #[expect(clippy::disallowed_methods, reason = "this is not Git")]
        let mut shell = Command::new("sh");
        shell.args(["-c", "(echo started; exec sleep 600) & wait"]);
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Child::spawn(shell, Group::Own).unwrap();
        let mut stdout = BufReader::new(child.take_pipes().unwrap().stdout);
        stdout.read_line(&mut String::new()).unwrap();
        (child, stdout)
    }

    #[test]
    fn terminating_reaches_the_whole_group() {
        let (mut child, mut stdout) = shell_with_a_child();
        child.terminate();
        assert_eq!(child.wait().unwrap().signal(), Some(15));
        assert_eq!(stdout.read(&mut [0]).unwrap(), 0);
    }

    #[test]
    fn killing_reaches_the_whole_group() {
        let (mut child, mut stdout) = shell_with_a_child();
        assert_eq!(child.kill().unwrap().signal(), Some(9));
        assert_eq!(stdout.read(&mut [0]).unwrap(), 0);
    }
}

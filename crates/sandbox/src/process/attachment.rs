//! Joining a sandbox's streams to Postern's own. Only bytes pass: the sandbox never holds a descriptor of the owner's.

use std::fs::File;
use std::io::{self, Read, Write};
use std::thread::{self, JoinHandle};

use rustix::termios::{self, OptionalActions, Termios};

use crate::instruction::StreamEnds;

/// Drop it once the sandbox has ended. That waits for the last of the output, and puts the owner's terminal back.
pub struct Attachment {
    copiers: Vec<JoinHandle<()>>,
    terminal: Option<JoinedTerminal>,
}

struct JoinedTerminal {
    sandboxes: File,
    owners_settings: Termios,
}

impl Attachment {
    pub fn to(ends: StreamEnds) -> io::Result<Self> {
        let mut attachment = Self { copiers: Vec::new(), terminal: None };
        let input = ends.input.ok_or(io::ErrorKind::BrokenPipe)?;
        if termios::isatty(&input) {
            let owners_settings = termios::tcgetattr(io::stdin())?;
            let mut raw = owners_settings.clone();
            raw.make_raw();
            termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
            attachment.terminal =
                Some(JoinedTerminal { sandboxes: input.try_clone()?, owners_settings });
            attachment.follow_size();
            attachment.copiers.push(copy(input.try_clone()?, io::stdout()));
        }
        attachment.copiers.extend(ends.output.map(|output| copy(output, io::stdout())));
        attachment.copiers.extend(ends.errors.map(|errors| copy(errors, io::stderr())));
        // Nobody waits for this one, since the owner may never type again.
        copy(io::stdin(), input);
        Ok(attachment)
    }

    /// Gives the sandbox's terminal the size that the owner's has now.
    pub fn follow_size(&self) {
        if let Some(terminal) = &self.terminal
            && let Ok(size) = termios::tcgetwinsize(io::stdin())
        {
            let _ = termios::tcsetwinsize(&terminal.sandboxes, size);
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        for copier in self.copiers.drain(..) {
            let _ = copier.join();
        }
        if let Some(terminal) = &self.terminal {
            let _ =
                termios::tcsetattr(io::stdin(), OptionalActions::Now, &terminal.owners_settings);
        }
    }
}

/// `io::copy` would leave a prompt in stdout's buffer.
fn copy(
    mut source: impl Read + Send + 'static,
    mut target: impl Write + Send + 'static,
) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(size @ 1..) = source.read(&mut buffer) {
            if target.write_all(&buffer[..size]).and_then(|()| target.flush()).is_err() {
                break;
            }
        }
    })
}

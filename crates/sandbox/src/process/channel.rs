//! The one exchange between Postern and a sandbox's first process: an instruction goes in, and descriptors come out.
//!
//! It is over before any code of an agent's runs.

use std::io::{self, BufRead, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

use crate::instruction::Instruction;

/// What the first process has made inside, for Postern to use from outside.
#[derive(Default)]
pub struct Handover {
    /// The other end of the command's stdin, or of its terminal.
    pub input: Option<OwnedFd>,
    /// One for each address of the instruction, unless it could not be bound.
    pub listeners: Vec<Option<OwnedFd>>,
}

pub fn send_instruction(
    mut socket: &UnixStream,
    instruction: &Instruction,
) -> io::Result<Handover> {
    let mut line = serde_json::to_vec(instruction)?;
    line.push(b'\n');
    socket.write_all(&line)?;
    let mut handover = Handover { input: receive_descriptor(socket)?, listeners: Vec::new() };
    if let Instruction::Run(command) = instruction {
        for _ in &command.addresses {
            handover.listeners.push(receive_descriptor(socket)?);
        }
    }
    Ok(handover)
}

/// For the first process, whose stdin is the socket.
pub fn receive_instruction() -> io::Result<Instruction> {
    let mut line = Vec::new();
    io::stdin().lock().read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

pub fn hand_over(handover: Handover) -> io::Result<()> {
    for descriptor in [handover.input].into_iter().chain(handover.listeners) {
        let descriptors = Vec::from_iter(descriptor.as_ref().map(AsFd::as_fd));
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        rustix::net::sendmsg(io::stdin(), &[IoSlice::new(b".")], &mut control, SendFlags::empty())?;
    }
    Ok(())
}

/// Each message is one byte, with a descriptor or without.
fn receive_descriptor(socket: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(
            socket,
            &mut [IoSliceMut::new(&mut [0])],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    if received.bytes == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    match control.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(mut descriptors)) => Ok(descriptors.next()),
        _ => Ok(None),
    }
}

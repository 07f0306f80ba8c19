//! The exchanges with a sandbox's first process: an instruction goes in, and descriptors come out.
//!
//! No other process of the sandbox has these sockets.

use std::ffi::OsString;
use std::io::{self, BufRead, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::instruction::{Instruction, Streams};

/// A further command, for a sandbox that is running. It gets the first one's folder and variables.
#[derive(Serialize, Deserialize)]
pub struct GuestInstruction {
    pub script: OsString,
    /// The script's `$0`, and its arguments.
    pub arguments: Vec<OsString>,
    pub more_variables: Vec<(OsString, OsString)>,
    pub streams: Streams,
}

/// What the first process has made inside, for Postern to use from outside.
#[derive(Default)]
pub struct Handover {
    /// The other end of the command's stdin, or of its terminal.
    pub input: Option<OwnedFd>,
    /// One for each address of the instruction, unless it could not be bound.
    pub listeners: Vec<Option<OwnedFd>>,
}

pub fn send_instruction(
    socket: &UnixStream,
    instruction: &Instruction,
    door: Option<UnixListener>,
) -> io::Result<Handover> {
    send_descriptor(socket, door.as_ref().map(AsFd::as_fd))?;
    send_line(socket, instruction)?;
    let mut handover = Handover { input: receive_descriptor(socket)?, listeners: Vec::new() };
    if let Instruction::Run(command) = instruction {
        for _ in &command.addresses {
            handover.listeners.push(receive_descriptor(socket)?);
        }
    }
    Ok(handover)
}

/// For the first process, whose stdin is the socket. Returns the listener of its door too, if it is to have one.
pub fn receive_instruction() -> io::Result<(Instruction, Option<UnixListener>)> {
    let door = receive_descriptor(io::stdin())?.map(UnixListener::from);
    Ok((receive_line(io::stdin().lock())?, door))
}

pub fn hand_over(handover: Handover) -> io::Result<()> {
    for descriptor in [handover.input].into_iter().chain(handover.listeners) {
        send_descriptor(io::stdin(), descriptor.as_ref().map(AsFd::as_fd))?;
    }
    Ok(())
}

pub fn send_line(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub fn receive_line<T: DeserializeOwned>(mut socket: impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    socket.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

/// Each message is one byte, with a descriptor or without.
pub fn send_descriptor(socket: impl AsFd, descriptor: Option<BorrowedFd>) -> io::Result<()> {
    let descriptors = Vec::from_iter(descriptor);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(socket, &[IoSlice::new(b".")], &mut control, SendFlags::empty())?;
    Ok(())
}

pub fn receive_descriptor(socket: impl AsFd) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(
            &socket,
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

//! What stands for `process/` on systems other than Linux, where no sandbox can be started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};
use std::time::Duration;

use crate::bubblewrap::Bubblewrap;
use crate::error::{Error, Result};
use crate::hosts::AllowedHost;
use crate::instruction::{Instruction, StreamEnds, Streams};
use crate::layout::Layout;

pub enum Process {}

pub enum Attachment {}

impl Process {
    pub(crate) fn make(_: &Bubblewrap, _: &Layout, _: &File) -> Result<Self> {
        Err(Error::Unsupported)
    }

    pub(crate) fn begin(self, _: Instruction, _: &[AllowedHost], _: Option<&Door>) -> Result<Self> {
        match self {}
    }

    pub(crate) fn finish_job(self, _: &dyn Fn() -> bool) -> Result<()> {
        match self {}
    }

    pub fn take_output(&mut self) -> Option<PipeReader> {
        match *self {}
    }

    pub fn take_streams(&mut self) -> StreamEnds {
        match *self {}
    }

    pub fn take_listener(&mut self) -> Option<TcpListener> {
        match *self {}
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        match *self {}
    }

    pub fn wait_at_most(&mut self, _: Duration) -> io::Result<Option<ExitStatus>> {
        match *self {}
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        match *self {}
    }

    pub fn end(&mut self) {
        match *self {}
    }

    pub fn refused_hosts(&self) -> Vec<String> {
        match *self {}
    }
}

#[derive(Clone)]
pub struct Door;

pub enum Guest {}

impl Door {
    pub(crate) fn of(_: &Path) -> Self {
        Self
    }

    pub fn enter(&self, _: &[OsString], _: Streams) -> io::Result<(Guest, StreamEnds)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Guest {
    pub fn wait_at_most(&mut self, _: Duration) -> io::Result<Option<u8>> {
        match *self {}
    }
}

impl Attachment {
    pub fn to(_: StreamEnds) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn follow_size(&self) {
        match *self {}
    }
}

impl Drop for Process {
    fn drop(&mut self) {}
}

impl Drop for Guest {
    fn drop(&mut self) {}
}

impl Drop for Attachment {
    fn drop(&mut self) {}
}

pub fn run_as_first_process_if_asked(_: fn(&str) -> Result<(), String>) -> Option<ExitCode> {
    None
}

pub(crate) fn free_space(_: &Path) -> Option<u64> {
    None
}

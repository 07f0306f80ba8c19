//! Wording why a link could not be made, or has ended.

use postern_server::transport::tunnel::{LinkError, RemoteError};
use postern_text::{escape, list, set_apart};

use super::progress::LinkFailure;
use super::way_in::WayIn;
use crate::error::Error;

pub fn describe(failure: &LinkFailure, way_in: &WayIn) -> Error {
    let program = way_in.program();
    let try_it = "see that the same command, followed by `sh`, gives you a shell in the sandbox";
    match (&failure.cause, failure.status) {
        (LinkError::Reported(trouble), _) => describe_trouble(trouble),
        (LinkError::Closed, Some(status)) if !status.success() => {
            let by_status = match status.code() {
                Some(126 | 127) => "the sandbox needs `sh`, and the command must be able to run it",
                _ => try_it,
            };
            Error::failed(format!("`{program}` failed ({status})")).hint(way_in.likely_mistake().unwrap_or(by_status))
        }
        (LinkError::Closed, _) => Error::failed(format!("`{program}` closed the link"))
            .hint("it must pass stdin on: `docker exec` and `kubectl exec` need -i, and `ssh` must not have -n"),
        (LinkError::Silent, _) => Error::failed("the sandbox isn't answering").hint(try_it),
        (LinkError::Garbled(cause), _) => Error::failed(format!("what came from the sandbox makes no sense: {}", escape(cause)))
            .hint("see that nothing else there writes to the shell's stdout"),
    }
}

fn describe_trouble(trouble: &RemoteError) -> Error {
    let theirs = |text: &str| escape(&format!("{text:.500}"));
    let another_folder = "nothing there was changed; choose another folder with --dir";
    let (message, hint) = match trouble {
        RemoteError::Missing { git, python } => {
            let names = [(git, "no Git"), (python, "no Python 3.8 or later")].into_iter();
            let missing = list(names.filter(|(is_missing, _)| **is_missing).map(|(_, name)| name));
            let hint = "install that there, on the PATH of a shell that isn't interactive; Debian's packages are git and python3";
            (format!("the sandbox has {missing}"), hint)
        }
        RemoteError::Terminal {} => (
            "the command gives the shell a terminal, which would garble the link".to_owned(),
            "leave out -t; for `ssh`, -T turns it off",
        ),
        RemoteError::CannotListen { port, cause } => (
            format!("cannot listen on port {port} of the sandbox's loopback: {}", theirs(cause)),
            "choose another with --port; 0 picks a free one",
        ),
        RemoteError::Occupied { folder } => (
            format!("{} in the sandbox is neither empty nor a clone from Postern", theirs(folder)),
            another_folder,
        ),
        RemoteError::OtherOwner { folder } => (
            format!(
                "{} in the sandbox is another user's, so Git would refuse to work there",
                theirs(folder)
            ),
            "give --dir a new folder inside it, or make the sandbox's user its owner",
        ),
        RemoteError::NoLoopback {} => (
            "the sandbox's loopback is down, so nothing there could reach Postern".to_owned(),
            "bring it up there, as with `ip link set lo up`",
        ),
        RemoteError::Unrelated { folder } => {
            (format!("the clone in {} is of another repository", theirs(folder)), another_folder)
        }
        RemoteError::Connected { folder } => (
            format!("the clone in {} is connected already", theirs(folder)),
            "stop the other `postern connect` or `postern run`, or choose another folder with --dir; a link that has dropped lets go within 20 seconds",
        ),
        RemoteError::InUse { folder } => (
            format!(
                "the clone in {} is for another task, and may have unfinished work",
                theirs(folder)
            ),
            "nothing there was changed; commit that work on a branch, or choose another folder with --dir",
        ),
        RemoteError::CutShort { folder } => (
            format!("the clone in {} was cut short before it had any files", theirs(folder)),
            "remove that folder in the sandbox, or choose another with --dir",
        ),
        RemoteError::Newer { folder } => (
            format!("the clone in {} was last connected by a newer Postern", theirs(folder)),
            "nothing there was changed; upgrade Postern, or choose another folder with --dir",
        ),
        RemoteError::Failed { cause } => (
            format!(
                "cannot prepare the clone in the sandbox\n{}",
                set_apart('|', &format!("{cause:.2000}"))
            ),
            "mend that there, or choose another folder with --dir",
        ),
    };
    Error::failed(message).hint(hint)
}

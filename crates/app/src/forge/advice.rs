//! The next step after each failure of a tracker. These name settings and never their values, so an agent may see them.

use postern_tracker::{Error, Forge, Tracker};

/// How one kind of tracker is set up, in the words that advice uses.
struct Setup {
    address: &'static str,
    token: &'static str,
    sign_in: &'static str,
    rights: &'static str,
}

const GITHUB: Setup = Setup {
    address: "GITHUB_API_URL (https://HOST/api/v3 for Enterprise Server)",
    token: "GH_TOKEN or GITHUB_TOKEN (GH_ENTERPRISE_TOKEN for Enterprise Server)",
    sign_in: "set GITHUB_TOKEN (GH_ENTERPRISE_TOKEN for Enterprise Server), or run `gh auth login`",
    rights: "read access to issues and pull requests, and write access to them to post",
};
const GITEA: Setup = Setup {
    address: "GITEA_URL (the address that Gitea has as ROOT_URL)",
    token: "GITEA_TOKEN",
    sign_in: "set GITEA_TOKEN",
    rights: "the scopes read:repository and read:issue, and write:issue and read:user to post",
};

/// Makes a failure of `tracker` the cause of `message`, with the next step as its hint.
pub fn failure(tracker: &Tracker, message: String, cause: &Error) -> crate::error::Error {
    let hint = advice(cause, tracker.forge(), tracker.has_token());
    crate::error::Error::failed(message).because(cause).hint(hint)
}

pub fn advice(error: &Error, forge: Forge, has_token: bool) -> String {
    let Setup { address, token, sign_in, rights } = match forge {
        Forge::GitHub => GITHUB,
        Forge::Gitea => GITEA,
    };
    match error {
        Error::RateLimited { .. } if has_token => "try again after that time".into(),
        Error::RateLimited { .. } => {
            format!("try again after that time, or for a higher limit {sign_in}")
        }
        Error::Unauthorized(_) | Error::Forbidden(_) if !has_token => sign_in.into(),
        Error::Unauthorized(_) | Error::BadToken => {
            format!("check that {token} is whole and has not expired")
        }
        Error::Forbidden(_) => format!("the token needs {rights}"),
        Error::NotFound(_) if has_token => {
            "check the name and number, and that the token may read it".into()
        }
        Error::NotFound(_) => {
            format!("check the name and number; for a private repository, {sign_in}")
        }
        Error::Gone { .. } | Error::Transferred(_) => "choose another item".into(),
        Error::Query(_) | Error::Rejected(_) => "correct the request as the message says".into(),
        Error::Server(_) | Error::TimedOut(_) => "try again in a few minutes".into(),
        Error::Unreachable(_) => format!("check the network, and {address}"),
        Error::Elsewhere | Error::Malformed(_) => format!("check {address}"),
    }
}

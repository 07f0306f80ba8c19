//! The flags that several commands have.

use std::path::PathBuf;

use postern_app::endpoint::Endpoint;
use postern_app::sharing::Access;
use postern_relay::{Branch, Pattern};
use postern_server::transport::http::PublicUrl;
use postern_tracker::Forge;

#[derive(clap::Args)]
pub struct AccessFlags {
    /// Branches that agents may write and create; * stands for any text [default: agent/*]
    #[arg(long, value_name = "PATTERN")]
    write: Vec<Pattern>,
    /// A branch that agents may only read, with its history
    #[arg(long, value_name = "BRANCH")]
    read: Vec<Branch>,
    /// Also share the tags that point into shared history, as `git describe` needs
    #[arg(long)]
    tags: bool,
    /// Hold all that agents send until you accept it. This lasts until you give --no-review
    #[arg(long)]
    review: bool,
    /// Undo --review: hold only what the policy's rules say
    #[arg(long, conflicts_with = "review")]
    no_review: bool,
    /// Also let agents read the issues and pull requests of origin, without a token of their own
    #[arg(long)]
    tracker: bool,
}

impl From<AccessFlags> for Access {
    fn from(flags: AccessFlags) -> Self {
        Self {
            write: flags.write,
            read: flags.read,
            tags: flags.tags,
            tracker: flags.tracker,
            review: review_flag(flags.review, flags.no_review),
        }
    }
}

/// Returns what `--review` and `--no-review` say, if either was given.
pub fn review_flag(review: bool, no_review: bool) -> Option<bool> {
    if review || no_review { Some(review) } else { None }
}

#[derive(clap::Args)]
pub struct EndpointFlags {
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:7878]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address by which agents reach it, through a tunnel or a proxy
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Serve plain HTTP off loopback, where anyone on the path can read the token and the code
    #[arg(long)]
    allow_plain_http: bool,
}

impl From<EndpointFlags> for Endpoint {
    fn from(flags: EndpointFlags) -> Self {
        Self {
            listen: flags.listen,
            public_url: flags.public_url,
            tls_cert: flags.tls_cert,
            tls_key: flags.tls_key,
            allow_plain_http: flags.allow_plain_http,
        }
    }
}

/// The values of `--forge`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ForgeFlag {
    Github,
    Gitea,
}

impl From<ForgeFlag> for Forge {
    fn from(flag: ForgeFlag) -> Self {
        match flag {
            ForgeFlag::Github => Self::GitHub,
            ForgeFlag::Gitea => Self::Gitea,
        }
    }
}

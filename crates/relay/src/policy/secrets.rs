//! Likely secrets: only forms with a prefix of their own, so that a hit is worth the owner's time.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

/// What each is called, and its pattern.
const KINDS: [(&str, &str); 12] = [
    (
        "a private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[A-Za-z-]+: .*)*[A-Za-z0-9+/]{20,}(?:[A-Za-z0-9+/=\s]|\\[rn])*",
    ),
    ("an AWS access key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"\bgh[pousr]_[A-Za-z0-9]{36,}|\bgithub_pat_[A-Za-z0-9_]{60,}"),
    ("a GitLab token", r"\bglpat-[A-Za-z0-9_-]{20,}"),
    ("a Slack token", r"\bxox[abprs]-[0-9]{8,}-[A-Za-z0-9-]{10,}"),
    ("a Stripe key", r"\b[rs]k_live_[A-Za-z0-9]{20,}"),
    ("a Google API key", r"\bAIza[A-Za-z0-9_-]{35}"),
    ("an Anthropic key", r"\bsk-ant-[A-Za-z0-9_-]{32,}"),
    (
        "an OpenAI key",
        r"\bsk-(?:proj|svcacct|admin)-[A-Za-z0-9_-]{40,}|\bsk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}",
    ),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"\bpypi-AgEIcHlwaS5vcmc[A-Za-z0-9_-]{50,}"),
    ("a Postern token", r"\bpstn_[0-9a-f]{48}\b"),
];

/// One group for each kind.
static ANY: LazyLock<Regex> = LazyLock::new(|| {
    let groups = KINDS.map(|(_, pattern)| format!("({pattern})"));
    Regex::new(&format!("(?-u){}", groups.join("|")))
        .expect("the patterns are constants, and valid")
});

pub struct Secret<'a> {
    kind: &'static str,
    pub text: &'a [u8],
    before: &'a [u8],
}

impl Secret<'_> {
    /// Says what and where, and shows no more than its prefix.
    pub fn describe(&self) -> String {
        format!(
            "line {} holds what looks like {} ({})",
            self.before.find_iter("\n").count() + 1,
            self.kind,
            masked(self.text)
        )
    }
}

pub fn find(content: &[u8]) -> impl Iterator<Item = Secret<'_>> {
    let secret = |found: Captures<'_>| {
        let (kind, _) = KINDS[found.iter().skip(1).position(|group| group.is_some())?];
        let range = found.get_match().range();
        Some(Secret { kind, before: &content[..range.start], text: &content[range] })
    };
    ANY.captures_iter(content).filter_map(secret)
}

/// `text` with all but the start of each likely secret left out.
pub fn redact(text: &str) -> String {
    ANY.replace_all(text.as_bytes(), |found: &Captures| masked(&found[0]))
        .to_str_lossy()
        .into_owned()
}

fn masked(secret: &[u8]) -> String {
    format!("{}...", secret[..if secret.starts_with(b"-") { 10 } else { 4 }].as_bstr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_named_and_never_shown_whole() {
        let text = format!("a\ntoken = \"ghp_{}\"", "x1".repeat(18));
        assert_eq!(
            find(text.as_bytes()).next().unwrap().describe(),
            "line 2 holds what looks like a GitHub token (ghp_...)"
        );
        assert_eq!(redact(&text), "a\ntoken = \"ghp_...\"");
    }

    #[test]
    fn a_key_needs_a_body_so_that_code_about_keys_passes() {
        let header = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        assert_eq!(find(format!("if line == \"{header}\" {{").as_bytes()).count(), 0);
        for between in ["\n", "\\n", "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n"] {
            assert_eq!(
                find(format!("{header}{between}{}", "Ab9/".repeat(16)).as_bytes()).count(),
                1
            );
        }
    }
}

//! Likely secrets: only forms with a prefix of their own, so that a hit is worth the owner's time.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

const PRIVATE_KEY: &str = "a private key";

/// What each is called, and its pattern. A private key's is only its first line.
const KINDS: [(&str, &str); 12] = [
    (PRIVATE_KEY, r"-----BEGIN[^\n-]{0,40}PRIVATE[^\n-]{1,8}KEY(?: BLOCK)?-----"),
    ("an AWS access key", r"(?:AKIA|ASIA)[A-Z0-9]{16}(?:\b|_)"),
    ("a GitHub token", r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{60,}"),
    ("a GitLab token", r"glpat-[A-Za-z0-9_-]{20,}"),
    ("a Slack token", r"xox[abprs]-[0-9]{8,}-[A-Za-z0-9-]{10,}"),
    ("a Stripe key", r"[rs]k_live_[A-Za-z0-9]{20,}"),
    ("a Google API key", r"AIza[A-Za-z0-9_-]{35}"),
    ("an Anthropic key", r"sk-ant-[A-Za-z0-9_-]{32,}"),
    (
        "an OpenAI key",
        r"sk-(?:proj|svcacct|admin)-[A-Za-z0-9_-]{40,}|sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}",
    ),
    ("an npm token", r"npm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"pypi-AgEIcHlwaS5vcmc[A-Za-z0-9_-]{50,}"),
    ("a Postern token", r"pstn_[0-9a-f]{48}\b"),
];

/// The ends of the example tokens in GitHub's, Slack's and Google's documentation. AWS's all end in `EXAMPLE`.
const DOCUMENTED_EXAMPLES: [&str; 4] = [
    "16C7e42F292c6912E7710c838347Ae178B4a",
    "E169246c34E1ccbF66C46812d16D5B1A9Dc86A1498",
    "19874698323-pdFZKVeTuE8sk7oOcBrzbqgy",
    "DaGmWKa4JsXZ-HjGw7ISLn_3namBGewQe",
];
const PLACEHOLDER_WORDS: [&str; 7] =
    ["example", "placeholder", "redacted", "changeme", "dummy", "fake", "your"];

fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the patterns are constants, and valid")
}

/// One group for each kind.
static ANY: LazyLock<Regex> =
    LazyLock::new(|| compile(&KINDS.map(|(_, pattern)| format!("({pattern})")).join("|")));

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
        let start = found.get_match().start();
        let end = found.get_match().end();
        let before = &content[..start];
        if kind == PRIVATE_KEY {
            let text = &content[start..end + key_length(&content[end..])?];
            return Some(Secret { kind, before, text });
        }
        let text = &content[start..end];
        (ends_a_word(before) && !is_placeholder(text)).then_some(Secret { kind, before, text })
    };
    ANY.captures_iter(content).filter_map(secret)
}

/// Whether a token could start after `before`. An escape may end in a letter or a digit, and still be no part of a word.
fn ends_a_word(before: &[u8]) -> bool {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| {
        let escapes = [
            r"\\(?:[a-z]|[0-7]{1,3}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4})",
            r"%(?:25)*[[:xdigit:]]{2}",
            // Quoted-printable mail.
            r"=[0-9A-F]{2}",
            // A terminal's colours, with the escape character spelt in any way.
            r"\[[0-9;:?]*[A-Za-z]|\(B",
        ];
        compile(&format!("(?:^|[^A-Za-z0-9]|{})$", escapes.join("|")))
    });
    BREAK.is_match(&before[before.len().saturating_sub(48)..])
}

/// A token from a manual, or one that somebody made up: in words, or mostly as `xxxx` or `1234`.
fn is_placeholder(token: &[u8]) -> bool {
    let parts = || token.split(|byte| b"-_".contains(byte));
    let is_word = |part: &[u8]| {
        let letters = part.trim_end_with(|c| c.is_ascii_digit());
        let is_one_case = letters.iter().all(u8::is_ascii_uppercase)
            || letters.iter().skip(1).all(u8::is_ascii_lowercase);
        part.len() <= 14 && is_one_case
    };
    let longest = parts().max_by_key(|part| part.len()).unwrap_or_default();
    let says = |word: &&str| {
        let capitalised = word[..1].to_uppercase() + &word[1..];
        [word.to_string(), word.to_uppercase(), capitalised]
            .iter()
            .any(|spelling| longest.contains_str(spelling))
    };
    let predictable = token.windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1).count();
    predictable * 2 > token.len()
        || parts().all(is_word)
        || PLACEHOLDER_WORDS.iter().any(says)
        || DOCUMENTED_EXAMPLES.iter().any(|end| token.ends_with_str(end))
}

/// The length of the key that follows a key's first line, if one does. Its lines may be set apart by anything short:
/// comment marks, quotes, escapes.
fn key_length(rest: &[u8]) -> Option<usize> {
    /// An encrypted key starts with a few lines of settings.
    const MAX_PREAMBLE_LENGTH: usize = 300;
    const MAX_GAP_LENGTH: usize = 100;
    /// The shortest keys have 43 characters of secret.
    const MIN_KEY_LENGTH: usize = 40;
    static BASE64: LazyLock<Regex> = LazyLock::new(|| {
        // JSON, URLs and HTML each have their own spelling of `+` and `/`.
        compile(r"(?:[A-Za-z0-9+/]|\\+/|\\u002[BbFf]|%2[BbFf]|&#(?:43|47|x2[BbFf]);){16,}")
    });

    let block = &rest[..rest.find("-----").unwrap_or(rest.len())];
    let mut end = 0;
    let mut material = 0;
    for line in BASE64.find_iter(block) {
        if line.start() - end > if material == 0 { MAX_PREAMBLE_LENGTH } else { MAX_GAP_LENGTH } {
            break;
        }
        material += if is_key_material(line.as_bytes()) { line.len() } else { 0 };
        end = line.end();
    }
    (material >= MIN_KEY_LENGTH).then_some(if block.len() - end <= MAX_GAP_LENGTH {
        block.len()
    } else {
        end
    })
}

/// Random base64 changes between capitals, small letters and the rest at two steps in three, and names in code at one.
/// A key's first line is less random, but starts in a known way.
fn is_key_material(line: &[u8]) -> bool {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_lowercase());
    let changes = line.windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
    let is_mixed =
        line.iter().any(u8::is_ascii_uppercase) && line.iter().any(u8::is_ascii_lowercase);
    let is_first_line = line.len() >= 60
        && ["MII", "MHc", "MC4", "b3Bl"].iter().any(|start| line[..5].contains_str(start));
    is_first_line || (is_mixed && changes * 2 >= line.len())
}

/// `text` with all but the start of each likely secret left out.
pub fn redact(text: &str) -> String {
    let mut redacted = String::new();
    let mut done = 0;
    for Secret { before, text: secret, .. } in find(text.as_bytes()) {
        if let Some(between) = before.get(done..) {
            redacted += &(between.to_str_lossy().into_owned() + &masked(secret));
        }
        done = done.max(before.len() + secret.len());
    }
    redacted + &text.as_bytes()[done..].to_str_lossy()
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

    const RANDOM: &str = "q7Zk2LmX9vTb4RcW8nHy3JdF6sGp1AeU5oKi";

    fn count(text: &str) -> usize {
        find(text.as_bytes()).count()
    }

    #[test]
    fn a_token_is_found_after_any_escape_but_not_inside_a_word() {
        let after = |before: &str| count(&format!("log {before}ghp_{RANDOM}%0A"));
        let escapes =
            [r"\n", r"\t", r"\u0020", r"\x20", r"\012", "%20", "%253D", "=3D", "TOKEN_", "é"];
        let colours = ["\x1b[32m", "\x1b[38;5;208m", r"\u001b[1m", "^[[0m", "\x1b[K", "\x1b(B"];
        for before in escapes.into_iter().chain(colours) {
            assert_eq!(after(before), 1, "{before:?}");
        }
        assert_eq!(count(&format!("task-admin-{RANDOM}-{RANDOM}")), 0);
    }

    #[test]
    fn placeholders_and_documented_examples_pass() {
        for (prefix, rest) in [
            ("ghp_", "x".repeat(36).as_str()),
            ("ghp_", "1234567890abcdefghijklmnopqrstuvwxyz"),
            ("gho_", DOCUMENTED_EXAMPLES[0]),
            ("AKIA", "IOSFODNN7EXAMPLE"),
            ("AKIA", "XXXXXXXXXXXXXXXX"),
            ("glpat-", "XXXXXXXXXXX-XXXXXXXX"),
            ("sk-ant-", "api03-your-key-goes-in-this-place-here"),
            ("glpat-", "REPLACE_WITH_REAL_TOKEN"),
            ("xoxb-", "83920174650-token-goes-here"),
            ("ghp_", "YourPersonalAccessTokenGoesRightHere"),
            ("xoxb-17653672481-", DOCUMENTED_EXAMPLES[2]),
            ("AIzaSy", DOCUMENTED_EXAMPLES[3]),
        ] {
            assert_eq!(count(&format!("{prefix}{rest}")), 0, "{prefix}{rest}");
            assert!(ANY.is_match(format!("{prefix}{rest}").as_bytes()), "{prefix}{rest}");
        }
        assert_eq!(count(&format!("xoxb-123456789012-1234567890123-{}", &RANDOM[..24])), 1);
        assert_eq!(count(&format!("glpat-{}-example", &RANDOM[..20])), 1);
    }

    fn header() -> String {
        ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ")
    }

    #[test]
    fn a_key_is_found_however_its_lines_are_set_apart() {
        let lines = [header(), RANDOM.to_owned(), RANDOM.to_owned(), "-----END".to_owned()];
        let indented = format!("\\n\" +\n{:40}\"", "");
        for between in [
            "\n",
            "\\n",
            "\n# ",
            "\n// ",
            "\n * ",
            "\n-- ",
            "\nREM ",
            "%0A",
            "<br>",
            "\");\nkey.append(\"",
            &indented,
        ] {
            assert_eq!(count(&lines.join(between)), 1, "{between:?}");
        }
        let settings = "\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,0F1E2D3C4B5A69788796A5B4C3D2E1F0\r\n\r\n";
        assert_eq!(count(&format!("{}{settings}{RANDOM}{RANDOM}", header())), 1);
        assert_eq!(redact(&format!("a {} b", lines.join("\n"))), "a -----BEGIN...-----END b");
    }

    #[test]
    fn the_one_line_of_a_short_key_is_found_with_its_symbols_escaped() {
        for symbol in ["/", r"\/", r"\u002B", "%2B", "&#x2F;"] {
            let line = format!("MC4CAQAwBQYDK2VwBCIEI{}", ["aaBBccDDeeFFgg"; 3].join(symbol));
            assert_eq!(count(&format!("{}%0A{line}%0A-----END", header())), 1, "{symbol}");
        }
    }

    #[test]
    fn code_about_keys_and_keys_with_no_content_pass() {
        for rest in [
            "\" {",
            "\", \"\");\nPKCS8EncodedKeySpec specification = new PKCS8EncodedKeySpec(decodePrivateKeyFromBase64String(text));",
            "\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC...\n-----END",
            &format!("\n{}\n-----END", "X".repeat(64)),
            "\n<paste your key here>\n-----END",
        ] {
            assert_eq!(count(&(header() + rest)), 0, "{rest}");
        }
    }
}

//! MCP's skills extension, as far as it bears on reading a resource. A skill is a set of resources that the server lists
//! with their sizes and digests, and a host must refuse a file that differs from its listing.

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::json::elements;
use crate::{Error, ReadResult, Result};

pub(crate) const EXTENSION: &str = "io.modelcontextprotocol/skills";

/// An entry of `skills/list`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Skill(Value);

impl Skill {
    /// Fails if `uri` is one of this skill's files, and what was read is not what is listed.
    pub fn verify(&self, uri: &str, result: &ReadResult) -> Result<()> {
        let listed = elements(&self.0["resources"]).find(|file| file["uri"] == uri);
        let Some(listed) = listed else { return Ok(()) };
        let bytes = result.bytes().unwrap_or_default();
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
        let fault = if listed["size"] != bytes.len() {
            format!("it is {} bytes, and its skill lists {}", bytes.len(), listed["size"])
        } else if listed["digest"] != digest {
            format!("its digest is {digest}, and its skill lists {}", listed["digest"])
        } else if self.0["uri"] == uri
            && frontmatter(&bytes).as_ref() != Some(&self.0["frontmatter"])
        {
            "its frontmatter is not what its skill lists".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Rejected(vec![fault]))
    }
}

/// The YAML between the two `---` lines that open a `SKILL.md`.
fn frontmatter(bytes: &[u8]) -> Option<Value> {
    let (yaml, _) = str::from_utf8(bytes)
        .ok()?
        .trim_start_matches('\u{feff}')
        .strip_prefix("---")?
        .split_once("\n---")?;
    yaml_serde::from_str(yaml).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn file_must_have_the_size_digest_and_frontmatter_that_are_listed() {
        let (uri, text) = ("skill://tea/SKILL.md", "---\r\nname: tea\r\n---\r\nBoil water.\r\n");
        let verify = |name: &str, read: &str| {
            let digest = format!("sha256:{}", hex::encode(Sha256::digest(text)));
            let file = json!({"uri": uri, "size": text.len(), "digest": digest});
            let skill =
                Skill(json!({"uri": uri, "frontmatter": {"name": name}, "resources": [file]}));
            let result = ReadResult(json!({"contents": [{"uri": uri, "text": read}]}));
            skill.verify(uri, &result).map_err(|error| error.to_string())
        };
        assert_eq!(verify("tea", text), Ok(()));
        assert!(verify("tea", "").unwrap_err().contains("0 bytes"));
        assert!(verify("tea", &text.replace("Boil", "Pour")).unwrap_err().contains("digest"));
        assert!(verify("coffee", text).unwrap_err().contains("frontmatter"));
    }
}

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
        let Some(listed) = elements(&self.0["resources"]).find(|file| file["uri"] == uri) else {
            return Ok(());
        };
        let reject = |fault| Err(Error::Rejected(vec![fault]));
        let bytes = result.bytes().unwrap_or_default();
        if listed["size"] != bytes.len() {
            return reject(format!(
                "it is {} bytes, and its skill lists {}",
                bytes.len(),
                listed["size"]
            ));
        }
        let digest = digest_of(&bytes);
        if listed["digest"] != digest {
            return reject(format!(
                "its digest is {digest}, and its skill lists {}",
                listed["digest"]
            ));
        }
        let is_main_file = self.0["uri"] == uri;
        if is_main_file && frontmatter(&bytes).as_ref() != Some(&self.0["frontmatter"]) {
            return reject("its frontmatter is not what its skill lists".to_owned());
        }
        Ok(())
    }
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// Parses the YAML between the two `---` lines that open a `SKILL.md`.
fn frontmatter(bytes: &[u8]) -> Option<Value> {
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}');
    let (yaml, _) = text.strip_prefix("---")?.split_once("\n---")?;
    yaml_serde::from_str(yaml).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const URI: &str = "skill://tea/SKILL.md";
    const TEXT: &str = "---\r\nname: tea\r\n---\r\nBoil water.\r\n";

    /// Verifies `text_read` against a skill that lists `TEXT`, and `listed_name` in its frontmatter.
    fn verify(listed_name: &str, text_read: &str) -> std::result::Result<(), String> {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(TEXT)));
        let file = json!({"uri": URI, "size": TEXT.len(), "digest": digest});
        let skill =
            Skill(json!({"uri": URI, "frontmatter": {"name": listed_name}, "resources": [file]}));
        let result = ReadResult(json!({"contents": [{"uri": URI, "text": text_read}]}));
        skill.verify(URI, &result).map_err(|error| error.to_string())
    }

    #[test]
    fn file_that_is_as_listed_passes() {
        assert_eq!(verify("tea", TEXT), Ok(()));
    }

    #[test]
    fn file_of_another_size_is_rejected() {
        assert!(verify("tea", "").unwrap_err().contains("0 bytes"));
    }

    #[test]
    fn file_with_another_digest_is_rejected() {
        assert!(verify("tea", &TEXT.replace("Boil", "Pour")).unwrap_err().contains("digest"));
    }

    #[test]
    fn file_with_other_frontmatter_is_rejected() {
        assert!(verify("coffee", TEXT).unwrap_err().contains("frontmatter"));
    }
}

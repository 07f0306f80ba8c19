//! Who may reach a share. Changes take effect at once, on a running server too.

use jiff::Timestamp;
use postern_relay::Pattern;

use super::Workspace;
use crate::error::{Error, Result};
use crate::invitation::useless_patterns;
use crate::views::TokenView;

pub struct NewToken {
    /// It is not stored, so this is the only time that it can be shown.
    pub secret: String,
    /// One for each pattern that matches nothing which the share lets agents write.
    pub warnings: Vec<Error>,
}

impl Workspace {
    /// With no `write`, the token may write all that the share allows.
    pub fn add_token(
        &self,
        name: &str,
        write: Option<Vec<Pattern>>,
        expires_at: Option<Timestamp>,
    ) -> Result<NewToken> {
        let patterns = write.clone().unwrap_or_default();
        let secret = self.repository.tokens().add(name, write, expires_at)?;
        // The token exists now, so no failure may keep it from being shown.
        let warnings = self.warnings_about(name, &patterns).unwrap_or_else(|error| vec![error]);
        Ok(NewToken { secret, warnings })
    }

    pub fn list_tokens(&self) -> Result<Vec<TokenView>> {
        Ok(self.repository.tokens().list()?.iter().map(TokenView::of).collect())
    }

    pub fn revoke_token(&self, name: &str) -> Result<()> {
        Ok(self.repository.tokens().revoke(name)?)
    }

    fn warnings_about(&self, token_name: &str, patterns: &[Pattern]) -> Result<Vec<Error>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let expected = self.expected_share(&self.settings_or_defaults())?;
        Ok(useless_patterns(&expected.share, &self.repository.branches()?, token_name, patterns))
    }
}

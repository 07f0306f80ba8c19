//! The file of variables that an entry's `envFile` names. No message quotes a line, since most hold a secret.

use std::path::Path;

use adotenv::{BareKeys, DiagnosticCode, Dialect, Multiline};
use bytesize::ByteSize;

use crate::terminal;
use crate::text::{self, Mark};

const SIZE_LIMIT: ByteSize = ByteSize::mib(1);
/// VS Code reads the file as Node's dotenv does, so `$` is plain text, but it takes one line at a time.
const DIALECT: Dialect =
    Dialect::NODE_DOTENV.with_multiline(Multiline::NONE).with_bare_keys(BareKeys::Error);

pub fn read(path: &Path) -> Result<Vec<(String, String)>, String> {
    // The editors take only UTF-8, so decoding UTF-16 here would hide a fault that they have.
    let text =
        text::read(path, SIZE_LIMIT, Mark::Keep).map_err(|error| format!("envFile: {error}"))?;
    let path = path.display();
    if let Some(index) = text.lines().position(|line| line.contains('\0')) {
        return Err(format!(
            "envFile: line {} of {path} has a NUL character; save the file as UTF-8",
            index + 1
        ));
    }
    let (document, diagnostics) = adotenv::parse_with(&text, DIALECT);
    let skipped = diagnostics.iter().filter(|it| {
        matches!(it.code(), DiagnosticCode::IgnoredStatement | DiagnosticCode::ForbiddenBareKey)
    });
    for line in skipped.map(adotenv::Diagnostic::line) {
        terminal::warn(format_args!("line {line} of {path} is not NAME=VALUE, and is skipped"));
    }
    let variables = document.effective_entries();
    Ok(variables.map(|it| (it.key().to_owned(), it.value().to_owned())).collect())
}

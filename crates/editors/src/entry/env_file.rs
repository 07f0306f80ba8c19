//! The file of variables that an entry's `envFile` names.

use std::fs::File;
use std::path::Path;

use adotenv::{BareKeys, DiagnosticCode, Dialect, Multiline};
use bytesize::ByteSize;
use postern_system::text_file::{self, Mark};

use crate::fault::EntryFault;
use crate::warning::Warning;

const MAX_FILE_SIZE: ByteSize = ByteSize::mib(1);
/// VS Code reads the file as Node's dotenv does, so `$` is plain text, but it takes one line at a time.
const DIALECT: Dialect =
    Dialect::NODE_DOTENV.with_multiline(Multiline::NONE).with_bare_keys(BareKeys::Error);

/// Returns each variable's name and value.
pub fn read(path: &Path, warnings: &mut Vec<Warning>) -> Result<Vec<(String, String)>, EntryFault> {
    // The editors take only UTF-8, so decoding UTF-16 here would hide a fault that they have.
    let text = File::open(path)
        .and_then(|file| text_file::read_from(file, MAX_FILE_SIZE, Mark::Keep))
        .map_err(|cause| EntryFault::UnreadableEnvFile { path: path.to_owned(), cause })?;
    if let Some(offset) = text.find('\0') {
        let line = text_file::line_number(&text, offset);
        return Err(EntryFault::NulInEnvFile { path: path.to_owned(), line });
    }
    let (document, diagnostics) = adotenv::parse_with(&text, DIALECT);
    for diagnostic in diagnostics.iter() {
        if let DiagnosticCode::IgnoredStatement | DiagnosticCode::ForbiddenBareKey =
            diagnostic.code()
        {
            let line = diagnostic.line();
            warnings.push(Warning::EnvLineSkipped { path: path.to_owned(), line });
        }
    }
    let entries = document.effective_entries();
    Ok(entries.map(|entry| (entry.key().to_owned(), entry.value().to_owned())).collect())
}

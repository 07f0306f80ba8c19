//! Words for the tracked content that a checkout lacks. They are given even with a pass, which may have skipped tests.

use postern_relay::{CheckoutSource, MissingContent};
use postern_sandbox::Lack;
use postern_text::some_of;

const MAX_NAMED: usize = 10;

pub fn lacks(source: &CheckoutSource) -> Vec<Lack> {
    source.missing.iter().take(MAX_NAMED).map(lack_of_content).collect()
}

fn lack_of_content(missing: &MissingContent) -> Lack {
    let what = match missing {
        MissingContent::Submodule { path } => {
            format!(
                "the submodule {path}, whose commit you don't have: `git submodule update --init` or a fetch there gets it"
            )
        }
        MissingContent::LfsContent { paths } => {
            format!(
                "the LFS content of {}, which is withheld or which `git lfs fetch` has yet to get",
                some_of(paths)
            )
        }
        MissingContent::LfsProgram => "LFS content, since git-lfs is not installed".to_owned(),
    };
    Lack { what, setting: None }
}

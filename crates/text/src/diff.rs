//! How two texts differ.

/// A text, and what a diff calls it.
pub struct Labelled<'a> {
    pub label: &'a str,
    pub text: &'a str,
}

/// Returns a unified diff, with no newline at its end.
pub fn diff(old: Labelled, new: Labelled) -> String {
    let mut options = diffy::DiffOptions::new();
    options.set_original_filename(old.label.to_owned()).set_modified_filename(new.label.to_owned());
    options.create_patch(old.text, new.text).to_string().trim_end_matches('\n').to_owned()
}

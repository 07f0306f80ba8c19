//! Suggesting a name in place of a misspelt one.

/// A candidate must be more like the typed name than this, on Jaro-Winkler's scale from 0 to 1.
const MIN_SIMILARITY: f64 = 0.7;
const SIMILARITY_OF_ONE_SLIP: f64 = 0.75;

/// Returns the candidate that `typed` most resembles, if any is close enough to suggest.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let similarity = |candidate: &str| similarity(&typed, &candidate.to_lowercase());
    let best = candidates
        .into_iter()
        .max_by(|one, other| similarity(one).total_cmp(&similarity(other)))?;
    (similarity(best) > MIN_SIMILARITY).then_some(best)
}

/// Jaro-Winkler alone sees little likeness in a name of three letters that has two of them swapped.
fn similarity(typed: &str, candidate: &str) -> f64 {
    let by_letters = strsim::jaro_winkler(typed, candidate);
    let is_short = typed.len() == 3 && candidate.len() == 3;
    if is_short && strsim::osa_distance(typed, candidate) == 1 {
        return by_letters.max(SIMILARITY_OF_ONE_SLIP);
    }
    by_letters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_close_name_is_suggested() {
        assert_eq!(nearest("substract", ["add", "subtract"]), Some("subtract"));
        assert_eq!(nearest("fxi", ["port", "fix"]), Some("fix"));
    }

    #[test]
    fn nothing_is_suggested_for_a_distant_name() {
        assert_eq!(nearest("xyz", ["add", "subtract"]), None);
    }
}

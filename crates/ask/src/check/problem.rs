//! The ways in which an answer can fail the check. The model reads these too, when it is asked for a correction.

/// A claim that the evidence doesn't support.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("{0} is not among the items that the tracker returned")]
    UnknownItem(String),
    #[error("{0} is not among the links that the tracker returned")]
    UnknownLink(String),
    #[error("#{0} is in more than one repository, so it needs owner/name before it")]
    Ambiguous(u64),
    #[error("#{written} links to another item, {target}")]
    WrongLink { written: u64, target: String },
    #[error("{item} is called {claimed}, but it is {actual}")]
    WrongState { item: String, claimed: String, actual: String },
    #[error("{0} is given a state, but the tracker returned none for it")]
    UnknownState(String),
    #[error("{item} is listed as done, but {reason}")]
    NotDone { item: String, reason: String },
    #[error("{name} is named as {role} of {item}, but {actual}")]
    WrongPerson { item: String, name: String, role: &'static str, actual: String },
    #[error("the figure in “{phrase}” is not one that the tracker returned{}", offer_counts(.returned))]
    WrongFigure { phrase: String, returned: Vec<u64> },
    /// The model's instructions call a placeholder a mark.
    #[error("the mark {placeholder} can't be filled in: {reason}")]
    BadPlaceholder { placeholder: String, reason: &'static str },
}

fn offer_counts(returned: &[u64]) -> String {
    if returned.is_empty() {
        return String::new();
    }
    let counts: Vec<String> = returned.iter().map(u64::to_string).collect();
    format!(" for that (it has {})", counts.join(" or "))
}

/// More problems would not help a model to correct its answer, nor a person to see why there is none.
const MAX_PROBLEMS: usize = 30;

/// What the check has found so far.
#[derive(Default)]
pub struct Findings {
    pub problems: Vec<Problem>,
    /// The addresses of the outside links and the images that were taken out.
    pub removed_urls: Vec<String>,
}

impl Findings {
    /// Records `problem`, unless it is a repeat.
    pub fn fail(&mut self, problem: Problem) {
        if self.problems.len() < MAX_PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    pub fn fail_if_any(&mut self, problem: Option<Problem>) {
        if let Some(problem) = problem {
            self.fail(problem);
        }
    }
}

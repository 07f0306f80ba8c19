//! The ways in which an answer can fail the check. The model reads these too, when it is asked for a correction.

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
    #[error("the figure in “{phrase}” is not one that the tracker returned{}", instead(.returned))]
    WrongFigure { phrase: String, returned: Vec<u64> },
    #[error("the mark {mark} can't be filled in: {reason}")]
    BadMark { mark: String, reason: &'static str },
}

fn instead(returned: &[u64]) -> String {
    let counts: Vec<_> = returned.iter().map(u64::to_string).collect();
    if counts.is_empty() {
        String::new()
    } else {
        format!(" for that (it has {})", counts.join(" or "))
    }
}

/// What the check has found so far.
#[derive(Default)]
pub struct Findings {
    pub problems: Vec<Problem>,
    /// The addresses of the outside links and the images that were taken out.
    pub removed: Vec<String>,
}

impl Findings {
    /// More would not help a model to correct its answer, nor a person to see why there is none.
    const MAX_PROBLEMS: usize = 30;

    pub fn fail(&mut self, problem: Problem) {
        if self.problems.len() < Self::MAX_PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

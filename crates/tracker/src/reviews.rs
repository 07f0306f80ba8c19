//! Reads what a pull request's reviewers have decided and written.

use crate::error::empty_if_missing;
use crate::model::{Comment, Item, Reviews};
use crate::{Forge, RepoName, Result, Tracker, wire};

pub struct ReviewFeedback {
    pub verdicts: Reviews,
    /// What the reviewers wrote with their verdicts and on lines of the diff, oldest first.
    pub comments: Vec<Comment>,
}

impl Tracker {
    pub async fn feedback(&self, repo: &RepoName, pull: &Item) -> Result<ReviewFeedback> {
        let reviews = self.reviews(repo, pull.number).await?;
        let verdicts = wire::latest_verdicts(&reviews, &pull.author);
        let diff_comment_paths = self.diff_comment_paths(repo, pull.number, &reviews);

        let mut comments: Vec<Comment> =
            reviews.into_iter().filter_map(wire::Review::into_comment).collect();
        for path in diff_comment_paths {
            let answer = self.http.list::<Vec<wire::DiffComment>>(&path, &[]).await;
            for diff_comment in empty_if_missing(answer)? {
                comments.push(diff_comment.into_comment(self.forge));
            }
        }
        comments.sort_by_key(|comment| (comment.created_at.as_second(), comment.id));
        Ok(ReviewFeedback { verdicts, comments })
    }

    pub(crate) async fn reviews(&self, repo: &RepoName, number: u64) -> Result<Vec<wire::Review>> {
        let path = format!("repos/{repo}/pulls/{number}/reviews");
        self.http.list::<Vec<wire::Review>>(&path, &[]).await
    }

    /// GitHub has one list of the comments on a diff. Gitea has one for each review.
    fn diff_comment_paths(
        &self,
        repo: &RepoName,
        number: u64,
        reviews: &[wire::Review],
    ) -> Vec<String> {
        let pull_path = format!("repos/{repo}/pulls/{number}");
        if self.forge == Forge::GitHub {
            return vec![format!("{pull_path}/comments")];
        }
        let mut paths = Vec::new();
        for review in reviews {
            if review.comments_count > 0 && review.verdict().is_some() {
                paths.push(format!("{pull_path}/reviews/{}/comments", review.id));
            }
        }
        paths
    }
}

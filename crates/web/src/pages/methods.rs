//! Which ways of merging a task would be refused. That takes a rehearsal, so the page asks only once the dialog is open.

use axum::response::Json;
use postern_git::Branch;
use postern_tasks::MergeMethod;
use serde::Deserialize;

use crate::failure::Result;
use crate::site::Site;

#[derive(Deserialize)]
pub struct MethodsQuery {
    branch: Branch,
    serial: Option<i64>,
}

pub fn refused(site: &Site, query: MethodsQuery) -> Result<Json<Vec<(MergeMethod, String)>>> {
    let task = site.workspace.read_task(&query.branch, query.serial)?;
    // If the rehearsal itself fails, the merge will say why.
    let mut refused = task.refused_methods().unwrap_or_default();
    for (_, reason) in &mut refused {
        *reason = postern_text::escape(&reason.replace('\n', " "));
    }
    Ok(Json(refused))
}

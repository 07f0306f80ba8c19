//! Git LFS, both ways (invariant 13).

mod client;
mod guards;
mod uploads;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Repo, Share};

const ATTRIBUTES: (&str, &str) = (".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n");
const ROUTES: &str = "/shop.git/info/lfs/objects";

fn oid(content: &str) -> String {
    hex::encode(Sha256::digest(content))
}

fn pointer(content: &str) -> String {
    format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
        oid(content),
        content.len()
    )
}

/// Where a repository keeps this content.
fn stored(content: &str) -> String {
    let oid = oid(content);
    format!(".git/lfs/objects/{}/{}/{oid}", &oid[..2], &oid[2..4])
}

fn has(repo: &Repo, content: &str) -> bool {
    std::fs::read_to_string(repo.path.join(stored(content))).is_ok_and(|found| found == content)
}

/// Agents are given `weights`, and `private` is on `main` alone.
fn owner_with_content() -> Repo {
    let owner = Repo::shop();
    owner.advance("Add the model", &[ATTRIBUTES, ("model.bin", &pointer("weights"))]);
    owner.commit("Private", &[("customers.bin", &pointer("private"))]);
    ["weights", "private"].iter().for_each(|content| owner.write(&stored(content), content));
    owner
}

/// What the batch API says of one object.
fn ask(share: &Share, operation: &str, content: &str) -> Value {
    let batch = json!({"operation": operation, "ref": null, "objects": [{"oid": oid(content), "size": content.len()}]});
    let (_, reply) = share.http(&format!("POST {ROUTES}/batch"), &[], batch.to_string().as_bytes());
    serde_json::from_str::<Value>(&reply).expect(&reply)["objects"][0].clone()
}

/// Both ways of asking agree.
#[track_caller]
fn can_download(share: &Share, content: &str) -> bool {
    let (status, body) = share.http(&format!("GET {ROUTES}/{}", oid(content)), &[], b"");
    assert_eq!(ask(share, "download", content)["actions"].is_object(), status == 200);
    assert_eq!(body == content, status == 200, "{body}");
    status == 200
}

fn upload(share: &Share, content: &str) -> (u16, String) {
    share.http(&format!("PUT {ROUTES}/{}", oid(content)), &[], content.as_bytes())
}

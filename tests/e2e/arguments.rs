//! Arguments as models and hosts send them.

use serde_json::{Value, json};

use crate::support::{BRANCH, Repo};

#[test]
fn tools_take_blanks_for_all_that_is_optional() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    let required = json!({"read_file": {"path": "README.md"}, "search_code": {"query": "Shop"}});
    let tools = relay.request("tools/list", json!({}))["tools"].take();
    let reading =
        tools.as_array().unwrap().iter().filter(|tool| tool["annotations"]["readOnlyHint"] == true);
    for tool in reading
        .filter(|tool| !["get_submission", "get_bundle"].contains(&tool["name"].as_str().unwrap()))
    {
        let name = tool["name"].as_str().unwrap();
        let plain = required.get(name).cloned().unwrap_or(json!({}));
        let expected = relay.call(name, plain.clone());
        for blank in [json!(""), json!(null), json!(false)] {
            let mut filled = plain.clone();
            for (field, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
                if filled[field].is_null() && !(blank == false && schema["type"] == "boolean") {
                    filled[field] = blank.clone();
                }
            }
            assert_eq!(relay.call(name, filled), expected, "{name} with {blank}");
        }
    }
}

#[test]
fn json_text_is_taken_where_its_value_belongs_and_text_stays_text() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    let base = owner.id(BRANCH);
    let lines =
        relay.call("read_file", json!({"path": "stock.txt", "startLine": "8", "endLine": 0}));
    assert_eq!(lines["content"], "h\ni\n");
    for have in [json!(format!("[\"{base}\"]")), json!(base), json!(["", base])] {
        assert_eq!(relay.call("get_bundle", json!({"have": have}))["upToDate"], true);
    }
    let change = json!({"path": "[1]", "content": "null", "delete": "false"});
    for changes in [json!(json!([change]).to_string()), json!([change.to_string()]), change.clone()]
    {
        let commit =
            json!({"baseCommit": base, "message": "true", "changes": changes, "dryRun": "false"});
        relay.call("commit_files", commit);
        assert_eq!(owner.git(&["show", "agent/work:[1]"]), "null");
    }
    let cut_short = json!({"baseCommit": base, "message": "Add", "changes": "[{\"path\": "});
    assert_eq!(relay.try_call("commit_files", cut_short).unwrap_err()["code"], "invalid_input");
}

#[test]
fn change_with_every_field_filled_does_the_one_thing_that_it_can_mean() {
    let owner = Repo::shop();
    let mut relay = owner.relay();
    let mut send = |meant: Value| {
        let mut change = json!({"path": "run", "content": "", "oldText": "", "newText": "", "delete": false, "executable": false, "lineEnds": ""});
        change.as_object_mut().unwrap().extend(meant.as_object().unwrap().clone());
        let commit = json!({"baseCommit": owner.id(BRANCH), "message": "Edit", "changes": [change], "branch": "", "dryRun": null});
        relay.try_call("commit_files", commit).map_or("unclear".to_owned(), |_| {
            format!(
                "{:.6} {}",
                owner.git(&["ls-tree", BRANCH, "run"]),
                owner.try_git(&["show", "agent/work:run"]).stdout
            )
        })
    };
    assert_eq!(send(json!({"content": "one two", "executable": true})), "100755 one two");
    assert_eq!(send(json!({"oldText": "two", "newText": "three"})), "100755 one three");
    assert_eq!(send(json!({"oldText": " three"})), "100755 one");
    assert_eq!(send(json!({"content": null, "oldText": "one", "newText": "one!"})), "100755 one!");
    assert_eq!(send(json!({"content": "one", "oldText": null, "newText": null})), "100755 one");
    for only in [
        json!({}),
        json!({"executable": true}),
        json!({"newText": null, "executable": null, "lineEnds": "lf"}),
    ] {
        assert_eq!(send(only), "unclear");
    }
    assert_eq!(send(json!({"content": "a", "oldText": "one", "newText": "b"})), "unclear");
    assert_eq!(send(json!({"content": "a", "delete": true})), "unclear");
    assert_eq!(send(json!({"content": null, "newText": null})), "100644 one");
    assert_eq!(send(json!({})), "100644 ");
    assert_eq!(send(json!({"delete": true})), " ");
}

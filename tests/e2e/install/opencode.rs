//! OpenCode, which has several files and merges them.

use serde_json::{Value, json};

use super::{OPENCODE, entry, project, show};
use crate::support::World;

const USER_FILE: &str = "../home/.config/opencode/opencode.json";

fn file_with_show(entry: Value) -> String {
    json!({"mcp": {"show": entry}}).to_string()
}

/// An entry that prints its variables `A`, `B` and `C`.
fn showing(environment: Value) -> Value {
    let command = ["sh", "-c", r#"echo "<$A|$B|$C>" >&2"#];
    json!({"type": "local", "command": command, "environment": environment})
}

#[test]
fn entry_goes_in_the_file_that_the_project_has_and_keeps_its_comments() {
    let head = "{\n  // mine\n  \"model\": \"a/b\",\n";
    let added = r#"  "mcp": {
    "starter": {
      "type": "local",
      "command": ["postern", "serve", "starter"]
    }
  },
"#;
    for file in ["opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"] {
        let project = project(World::new());
        project.write(file, format!("{head}}}\n"));
        project.postern(&["install", "opencode", "starter"]).ok();
        assert_eq!(project.read(file), format!("{head}{added}}}\n"));
        assert!(!project.path.join(OPENCODE).exists());
    }
}

#[test]
fn entry_is_updated_where_it_is_and_keeps_its_flags() {
    let relay = json!({"type": "local", "command": ["/gone", "serve", "relay", "--repo", ".", "--branch", "agent/a", "--review"]});
    for root in [json!({"mcp": {"relay": relay}}), json!({"mcp": {"servers": {"relay": relay}}})] {
        let project = project(World::new());
        project.commit("Start", &[]);
        project.git(&["branch", "agent/a"]);
        project.write(OPENCODE, "{}");
        project.write("opencode.jsonc", root.to_string());
        assert_eq!(project.postern(&["install", "opencode", "relay"]).ok().stderr, "");
        assert_eq!(project.read("opencode.jsonc"), root.to_string().replace("/gone", "postern"));
        assert_eq!(project.read(OPENCODE), "{}");
    }
}

#[test]
fn entries_of_one_name_are_merged_in_opencodes_order() {
    let world = World::new();
    let project = project(world.clone().with("OPENCODE_CONFIG_DIR", world.path().join("office")));
    let setting = |environment: Value| file_with_show(json!({"environment": environment}));
    project.write(USER_FILE, file_with_show(showing(json!({"A": "user", "B": "user"}))));
    project.write(OPENCODE, setting(json!({"B": "project", "C": "project"})));
    project.write("../office/opencode.json", setting(json!({"C": "office"})));
    let output = show(&project).fails(1, "<user|project|office>");
    assert!(output.stderr.contains("office/opencode.json also has show"), "{output}");
}

#[test]
fn opencodes_variables_name_more_of_the_users_files() {
    for (variable, value, file) in [
        ("XDG_CONFIG_HOME", "office", "../office/opencode/opencode.jsonc"),
        ("OPENCODE_CONFIG", "office/mine.json", "../office/mine.json"),
    ] {
        let world = World::new();
        let project = project(world.clone().with(variable, world.path().join(value)));
        project.write(file, file_with_show(showing(json!({"A": "found"}))));
        show(&project).fails(1, "<found||>");
    }
}

#[test]
fn entry_that_would_be_merged_with_the_users_is_not_said_to_work() {
    let project = project(World::new());
    project.write(USER_FILE, file_with_show(showing(json!({"API_KEY": "sesame"}))));
    let output = project.postern(&["install", "opencode", "starter", "--name", "show"]).ok();
    assert!(output.stderr.contains("OpenCode merges the two entries"), "{output}");
    assert!(!output.stdout.contains("It works"), "{output}");
    assert_eq!(entry(&project, OPENCODE, "show")["environment"], Value::Null);
}

#[test]
fn file_placeholder_starts_from_the_file_that_has_it() {
    let project = project(World::new().with("SET", "variable"));
    let environment = json!({"A": "{file:key}", "B": "{file:~/key}", "C": "{env:SET}{env:UNSET}"});
    project.write(USER_FILE, file_with_show(showing(environment)));
    project.write(OPENCODE, file_with_show(json!({"enabled": true})));
    project.write("key", "wrong");
    project.write("../home/key", "home");
    show(&project).fails(2, "opencode/key, which a {file:...} names");
    project.write("../home/.config/opencode/key", "beside\r\n");
    show(&project).fails(1, "<beside|home|variable>");
}

#[test]
fn entry_in_another_hosts_form_is_pointed_out() {
    for (other, field) in [
        (json!({"type": "local", "command": "a", "args": []}), "command"),
        (json!({"type": "stdio", "command": ["a"]}), "type"),
        (json!({"command": ["a"]}), "type"),
    ] {
        let project = project(World::new());
        project.write(OPENCODE, file_with_show(other));
        show(&project).fails(2, field);
        let output = project.postern(&["install", "opencode", "starter"]).ok();
        assert!(output.stderr.contains(&format!("value at `{field}`")), "{output}");
    }
}

#[test]
fn variables_under_env_are_left_out_with_a_warning() {
    let project = project(World::new());
    let mut entry = showing(json!({"B": "b"}));
    entry["env"] = json!({"A": "a"});
    project.write(OPENCODE, file_with_show(entry));
    let output = show(&project).fails(1, "<|b|>");
    assert!(output.stderr.contains("in the entry's `environment`"), "{output}");
}

#[test]
fn variable_whose_value_would_spoil_the_file_is_pointed_out() {
    let project = project(World::new().with("NOTES", r"C:\Users").with("PLAIN", "a b"));
    let install =
        |variable| project.postern(&["install", "opencode", "starter", "-e", variable]).ok();
    assert_eq!(install("PLAIN").stderr, "");
    assert!(install("NOTES").stderr.contains("the value of NOTES into its file unescaped"));
}

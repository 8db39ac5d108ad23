//! Puts redgreen into an agent's settings in JSON, which may have comments, or takes it out.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use redgreen_core::words::shell_line;
use redgreen_mcp::NAME;
use serde_json::{Value, json};

use crate::clients::Client;

const HOOKS: &str = "hooks";

/// `text` is that of `file`. An error is a clause for the user.
pub(super) fn edit(text: &str, file: &str, client: Client, program: Option<&str>) -> Result<String, String> {
    if text.trim().is_empty() && program.is_none() {
        return Ok(text.to_owned());
    }
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let settings = root.object_value_or_create().ok_or("it holds no object")?;
    let traits = client.traits();
    if file == traits.servers.0 {
        match program {
            Some(program) => add_server(&child(&settings, traits.servers.1)?, client, program)?,
            None => remove_server(&settings, traits.servers.1),
        }
    }
    if file == traits.hooks_file {
        match program {
            Some(program) => add_hooks(&settings, client, program)?,
            None => remove_hooks(&settings, client),
        }
    }
    Ok(root.to_string())
}

/// What the user has added to an earlier entry, such as variables, stays.
fn add_server(servers: &CstObject, client: Client, program: &str) -> Result<(), String> {
    let server = child(servers, NAME)?;
    if client == Client::VsCode {
        set(&server, "type", &json!("stdio"));
    }
    set(&server, "command", &json!(program));
    if server.get("args").and_then(|args| args.to_serde_value()).is_none_or(|args| args[0] != "mcp") {
        set(&server, "args", &json!(["mcp"]));
    }
    Ok(())
}

fn remove_server(settings: &CstObject, key: &str) {
    if let Some(server) = settings.object_value(key).and_then(|servers| servers.get(NAME)) {
        server.remove();
        remove_if_empty(settings, key);
    }
}

fn add_hooks(settings: &CstObject, client: Client, program: &str) -> Result<(), String> {
    let traits = client.traits();
    if client == Client::Cursor && settings.get("version").is_none() {
        set(settings, "version", &json!(1));
    }
    let command = shell_line([program, "hook", traits.name]);
    let hooks = child(settings, HOOKS)?;
    for event in traits.events {
        let list = hooks.array_value_or_create(event).ok_or_else(|| format!("`{event}` is no list"))?;
        match own_hooks(&list, client).first() {
            Some(hook) => set(hook, "command", &json!(command)),
            None => drop(list.append(input(&client.hook_entry(&command)))),
        }
    }
    Ok(())
}

fn remove_hooks(settings: &CstObject, client: Client) {
    let Some(hooks) = settings.object_value(HOOKS) else { return };
    let mut has_removed = false;
    for event in client.traits().events {
        let Some(list) = hooks.array_value(event) else { continue };
        for hook in own_hooks(&list, client) {
            let is_alone_in = |group: &CstObject| {
                let members = group.array_value(HOOKS).map(|members| members.elements()).unwrap_or_default();
                matches!(&members[..], [only] if only.as_object().is_some_and(|only| is_own(&only, client)))
            };
            objects(&list).find(is_alone_in).unwrap_or(hook).remove();
            remove_if_empty(&hooks, event);
            has_removed = true;
        }
    }
    if has_removed {
        remove_if_empty(settings, HOOKS);
        if let [only] = &settings.properties()[..]
            && only.decoded_name().as_deref() == Some("version")
        {
            only.clone().remove();
        }
    }
}

/// Some agents list their hooks in groups.
fn own_hooks(list: &CstArray, client: Client) -> Vec<CstObject> {
    let mut hooks = Vec::new();
    for entry in objects(list) {
        hooks.extend(entry.array_value(HOOKS).iter().flat_map(objects));
        hooks.push(entry);
    }
    hooks.retain(|hook| is_own(hook, client));
    hooks
}

/// A command that does more is the user's.
fn is_own(hook: &CstObject, client: Client) -> bool {
    let command = hook.get("command").and_then(|command| command.to_serde_value());
    let words = command.as_ref().and_then(Value::as_str).and_then(shlex::split).unwrap_or_default();
    let [program, command, agent] = &words[..] else { return false };
    let is_this = std::env::current_exe().is_ok_and(|own| own.as_os_str() == program.as_str());
    let is_named = program.rsplit('/').next().is_some_and(|name| name.contains(NAME));
    (is_this || is_named) && command == "hook" && agent == client.traits().name
}

fn objects(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|element| element.as_object())
}

fn child(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(key).ok_or_else(|| format!("`{key}` is no object"))
}

fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
        Some(old) => old.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

/// One that holds a comment stays.
fn remove_if_empty(parent: &CstObject, key: &str) {
    let Some(property) = parent.get(key) else { return };
    let text = property.value().map(|value| value.to_string()).unwrap_or_default();
    if ["{}", "[]"].contains(&text.split_whitespace().collect::<String>().as_str()) {
        property.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registering_twice_changes_nothing_and_removing_gives_the_file_back() {
        let theirs = "{\n\t// Ours\n\t\"mcpServers\": {\n\t\t\"db\": {\"command\": \"db\"} // Local\n\t},\n\t\"hooks\": {\n\t\t\"AfterAgent\": [\n\t\t\t{\"hooks\": [{\"command\": \"make lint && redgreen hook gemini\"}]}\n\t\t]\n\t}\n}\n";
        for text in [theirs, &theirs.replace('\n', "\r\n"), "{\n  \"a\": 1.50,\n}", "{\n    \"b\": \"é\\u00e9\"\n}\n"]
        {
            let edit = |text: &str, program| edit(text, ".gemini/settings.json", Client::Gemini, program).unwrap();
            let added = edit(text, Some("/my tools/redgreen"));
            assert_eq!(added.matches("\"'/my tools/redgreen' hook gemini\"").count(), 2, "{added}");
            assert_eq!(added.matches('\n').count() == added.matches("\r\n").count(), text.contains('\r'));
            assert_eq!(edit(&added, Some("/my tools/redgreen")), added);
            assert_eq!(edit(&added, Some("/bin/redgreen")), edit(text, Some("/bin/redgreen")));
            assert_eq!(edit(&added, None), text);
            assert_eq!(edit(text, None), text);
        }
    }

    #[test]
    fn a_file_of_another_shape_is_refused() {
        for text in ["[]", "{\"hooks\": 1}", "{\"hooks\": {\"Stop\": {}}}", "{\"hooks\": "] {
            assert!(edit(text, ".claude/settings.json", Client::Claude, Some("redgreen")).is_err(), "{text}");
        }
    }
}

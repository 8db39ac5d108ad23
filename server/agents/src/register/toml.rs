//! Puts redgreen's server into an agent's settings in TOML, or takes it out.

use redgreen_core::SourceText;
use redgreen_mcp::NAME;
use toml_edit::{Array, DocumentMut, Item, Table, value};

/// `key` is that of the table of servers. An error is a clause for the user.
pub(super) fn edit(text: &SourceText, key: &str, program: Option<&str>) -> Result<String, String> {
    let mut document = text.as_str().parse::<DocumentMut>().map_err(|error| error.message().to_owned())?;
    let before = document.to_string();
    match program {
        Some(program) => add(&mut document, key, program).ok_or_else(|| format!("`{key}.{NAME}` is no table"))?,
        None => remove(&mut document, key),
    }
    let after = document.to_string();
    // The library ends each line with a line feed.
    Ok(if after == before {
        text.as_str().to_owned()
    } else {
        after.replace("\r\n", "\n").replace('\n', text.newline())
    })
}

fn add(document: &mut DocumentMut, key: &str, program: &str) -> Option<()> {
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry(key).or_insert(Item::Table(unwritten));
    let empty = if servers.is_inline_table() { value(toml_edit::InlineTable::new()) } else { toml_edit::table() };
    let server = servers.as_table_like_mut()?.entry(NAME).or_insert(empty).as_table_like_mut()?;
    if server.get("command").and_then(Item::as_str) != Some(program) {
        server.insert("command", value(program));
    }
    if server.get("args").and_then(|args| args.get(0)).and_then(Item::as_str) != Some("mcp") {
        server.insert("args", value(Array::from_iter(["mcp"])));
    }
    Some(())
}

fn remove(document: &mut DocumentMut, key: &str) {
    let removed = document.get_mut(key).and_then(Item::as_table_like_mut).and_then(|servers| servers.remove(NAME));
    // The library takes the comments above a table for a part of it.
    let above = removed.as_ref().and_then(Item::as_table).and_then(|table| table.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        document.set_trailing(format!("{comments}{}", document.trailing().as_str().unwrap_or_default()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registering_twice_changes_nothing_and_removing_gives_the_file_back() {
        let theirs = "# Ours\nmodel = 'x'  # Fast\n\n[mcp_servers.db]\ncommand = \"db\"\n\n[other]\na = 1\n# The end\n";
        for text in ["", "model = 'x'\n", theirs, &theirs.replace('\n', "\r\n")] {
            let edit = |text: &str, program| edit(&text.into(), "mcp_servers", program).unwrap();
            let added = edit(text, Some("/bin/redgreen"));
            assert_eq!(added.parse::<DocumentMut>().unwrap()["mcp_servers"][NAME]["args"][0].as_str(), Some("mcp"));
            assert_eq!(edit(&added, Some("/bin/redgreen")), added);
            assert_eq!(edit(&added, None), text);
        }
    }
}

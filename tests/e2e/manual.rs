//! The manual's commands give the output that it shows, and its links lead somewhere.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::{Project, repository};

/// Each with its language.
fn code_blocks(page: &str) -> Vec<(String, String)> {
    let mut blocks = Vec::new();
    let mut open = None;
    for event in Parser::new(page) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                open = Some((language.to_string(), String::new()));
            }
            (Event::Text(text), Some((_, code))) => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

#[test]
fn getting_started_shows_what_really_happens() {
    let project = Project::new(&[]);
    let page = std::fs::read_to_string(repository().join("docs/getting-started.md")).unwrap();
    let mut commands = 0;
    for (language, code) in code_blocks(&page) {
        if language == "python" {
            project.write(code.lines().next().unwrap().strip_prefix("# ").unwrap(), &code);
        }
        for exchange in format!("\n{code}").split("\n$ redgreen ").skip(1).filter(|_| language == "console") {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let output = project.redgreen().args(shlex::split(command).unwrap()).output().unwrap();
            let output = String::from_utf8_lossy(&output.stdout);
            let mut real = output.lines().map(str::trim);
            for line in shown.lines().map(str::trim).filter(|line| !["", "..."].contains(line)) {
                assert!(real.any(|real| real == line), "`{command}` does not print `{line}`:\n{output}");
            }
            commands += 1;
        }
    }
    assert!(commands >= 3);
}

fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let titles = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_ ".contains(*letter);
    titles.map(|title| title.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let folders = ["", "docs", "docs/dev"].map(|folder| std::fs::read_dir(repository().join(folder)).unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let mut broken = Vec::new();
    for page in &pages {
        for event in Parser::new(&std::fs::read_to_string(page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            if !dest_url.contains("://") && !is_there {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert!(pages.len() > 10 && broken.is_empty(), "{}", broken.join("\n"));
}

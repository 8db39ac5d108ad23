//! Java projects, with the build tools that `scripts/setup` has installed.

use crate::{Project, tool};

/// `maven_NAME` or `gradle_NAME`: a copy of `fixtures/jvm/NAME`, which has scripts for both, with only that tool's.
pub fn project(name: &str) -> Project {
    let (build_tool, fixture) = name.split_once('_').unwrap();
    let project = Project::fixture(&format!("jvm/{fixture}"));
    let other = if build_tool == "maven" { "gradle" } else { "pom.xml" };
    let scripts = project.tree().into_keys().filter(|path| path.file_name().unwrap().to_string_lossy().contains(other));
    scripts.for_each(|script| std::fs::remove_file(script).unwrap());
    let chosen = |name: &str| std::env::var(format!("REDGREEN_TEST_{name}")).ok();
    let tools = [Some(chosen("GRADLE").unwrap_or("gradle".to_owned())), chosen("MAVEN")];
    let bins = tools.iter().flatten().map(|name| format!("{}:", tool(name).join("bin").display()));
    let path = bins.collect::<String>() + &project.env["PATH"];
    let project = project
        .with("PATH", path)
        .with("MAVEN_OPTS", format!("-Dmaven.repo.local={}", tool("jvm/repository").display()))
        .with("GRADLE_USER_HOME", tool("jvm/gradle-home"));
    match chosen("JDK") {
        Some(jdk) => project.with("JAVA_HOME", tool(&jdk).join("lib/jvm")),
        None => project,
    }
}

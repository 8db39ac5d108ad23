//! Java projects, with the build tools that `scripts/setup` has installed.

use crate::{Project, tool};

/// A copy of a folder below `fixtures/jvm`, with the build tools and libraries that `scripts/setup` has installed.
pub fn project(fixture: &str) -> Project {
    let project = Project::fixture(&format!("jvm/{}", fixture.trim_start_matches("jvm/")));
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

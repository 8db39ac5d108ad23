//! Which tool is chosen, what it may see, and what is said when tests cannot be run.

use std::os::unix::fs::symlink;

use redgreen_core::Cancel;
use redgreen_runners::{RunnerError, RunnerSettings, Suite};
use redgreen_sandbox::Limits;

use super::{build_tool, edit, either, first_run, project, summary};
use crate::support::{Project, tool};

fn discover(project: &Project) -> Result<Suite, RunnerError> {
    let ((sandbox, mirror), limit) = (project.sandbox(), std::time::Duration::from_secs(30));
    Suite::discover(sandbox, mirror, &project.host(), RunnerSettings::default(), Limits::default(), limit)
}

#[test]
fn another_framework_is_named() {
    for (file, import, name) in
        [("A.java", "org.testng.annotations.Test", "TestNG"), ("A.groovy", "spock.lang.*", "Spock")]
    {
        let project = project("maven_one_slip");
        std::fs::remove_dir_all(project.root.join("src/test")).unwrap();
        project.write(&format!("src/test/java/{file}"), format!("import {import};"));
        let error = discover(&project).err().unwrap().to_string();
        assert!(error.contains(name), "{error}");
    }
}

#[test]
fn a_java_without_a_compiler_is_refused() {
    let error = discover(&project("maven_one_slip").with("JAVA_HOME", "/usr/share")).err().unwrap().to_string();
    assert!(error.contains("has no Java compiler") && error.contains("JAVA_HOME"), "{error}");
}

/// A project that wants a release of JUnit which `scripts/setup` has not fetched.
fn lacking() -> Project {
    let (project, script) = (either("stateful"), if build_tool() == "maven" { "pom.xml" } else { "build.gradle" });
    project.write(script, edit(&project, script, "4.13.2", "4.13.1"));
    project
}

#[test]
fn either_tool_names_the_command_that_fetches_a_missing_dependency() {
    let command = if build_tool() == "maven" { "`mvn test`" } else { "`gradle test`" };
    lacking().run(&["test"]).is("setup_failure").says("junit:junit").says(command);
}

mod full {
    #[test]
    fn either_tool_fetches_a_missing_dependency_on_request() {
        let project = super::lacking();
        assert_eq!(project.run(&["test", "--allow-network"]).is("failing").counts(), [3, 1, 0]);
        project.run(&["test"]).is("failing");
    }
}

mod slow {
    use super::*;

    /// The home folder has a space in its name, and holds redgreen's cache too.
    #[test]
    fn either_tool_runs_its_wrappers_release_with_the_users_libraries_but_not_their_passwords() {
        let tools =
            [("maven", "mvn", ".m2", ".mvn/wrapper/maven"), ("gradle", "gradle", ".gradle", "gradle/wrapper/gradle")];
        let (build_tool, program, folder, wrapper) =
            tools.into_iter().find(|(name, ..)| *name == build_tool()).unwrap();
        let mut project = either("stateful");
        let home = project.outer.path().canonicalize().unwrap().join("my home");
        let (own, real) = (home.join(folder), project.host().which(program).unwrap().canonicalize().unwrap());
        let unpacked = own.join("wrapper/dists/tool-1.2-bin/0a1b");
        std::fs::create_dir_all(&unpacked).unwrap();
        symlink(real.ancestors().nth(2).unwrap(), unpacked.join("tool-1.2")).unwrap();
        symlink(tool("jvm/repository"), own.join("repository")).unwrap();
        symlink(tool("jvm/gradle-home/caches"), own.join("caches")).unwrap();
        std::fs::write(own.join("settings.xml"), "<settings><servers/></settings>").unwrap();
        project.env.retain(|name, _| !["MAVEN_OPTS", "GRADLE_USER_HOME"].contains(&name.as_str()));
        let project = project.with("HOME", &home);
        project.write(
            &format!("{wrapper}-wrapper.properties"),
            "distributionUrl=https\\://example.invalid/tool-1.2-bin.zip\r\n",
        );
        std::fs::remove_dir_all(project.root.join("src/test")).unwrap();
        let libraries = if build_tool == "maven" { "repository/junit" } else { "caches/modules-2" };
        let test = |name: &str, path: &str| {
            let exists = format!("new java.io.File({:?}).exists()", own.join(path));
            format!("@org.junit.Test public void {name}() {{ org.junit.Assert.assertTrue({exists}); }}")
        };
        let tests = test("seesLibraries", libraries) + &test("seesSettings", "settings.xml");
        project.write("src/test/java/HomeTest.java", format!("public class HomeTest {{ {tests} }}"));

        let sandbox =
            redgreen_sandbox::Sandbox::probe(Default::default(), None, &project.host(), &home.join("cache")).unwrap();
        let mirror = redgreen_sandbox::Mirror::open(&sandbox, &project.root, &Cancel::default()).unwrap();
        let (settings, limit) = (RunnerSettings::default(), std::time::Duration::from_secs(30));
        let suite = Suite::discover(sandbox.into(), mirror.into(), &project.host(), settings, Limits::default(), limit)
            .unwrap();
        assert_eq!(suite.infos()[0].command, format!("./{program}w test"));
        assert_eq!(
            summary(&first_run(&suite)),
            ["HomeTest::seesLibraries Passed", "HomeTest::seesSettings AssertionError"]
        );
    }

    /// The user's libraries are copies here, with the notes that a failed download leaves.
    #[test]
    fn either_tool_shows_tests_the_libraries_and_no_login() {
        let project = either("stateful");
        let home = project.outer.path().canonicalize().unwrap().join("home");
        let (repository, downloads) = (home.join(".m2/repository"), home.join(".gradle/caches/modules-2"));
        for (from, to) in [("jvm/repository", &repository), ("jvm/gradle-home/caches/modules-2", &downloads)] {
            std::fs::create_dir_all(to).unwrap();
            assert!(project.command("cp").arg("-R").arg(tool(from).join(".")).arg(to).status().unwrap().success());
        }
        let settings =
            "<settings><mirrors><mirror><url>https://mirror.invalid/made-up/</url></mirror></mirrors></settings>";
        std::fs::write(home.join(".m2/settings.xml"), settings).unwrap();
        std::fs::write(repository.join("junit/a.pom.lastUpdated"), r"https\://mirror.invalid/made-up/.error=").unwrap();
        std::fs::create_dir(downloads.join("metadata-1")).unwrap();
        std::fs::write(downloads.join("metadata-1/resource-at-url.bin"), "https://me:made-up@mirror.invalid/").unwrap();
        let project = project
            .with("HOME", &home)
            .with("GRADLE_USER_HOME", home.join(".gradle"))
            .with("MAVEN_OPTS", "-Dhttps.proxyPassword=made-up -Dhttps.proxyHost=proxy.invalid");
        std::fs::remove_dir_all(project.root.join("src/test")).unwrap();
        let tests = r#"import java.nio.file.*;
        import static org.junit.Assert.*;
        public class LoginTest {
            static boolean sees(String name) throws Exception {
                try (var files = Files.walk(Path.of("OUTER"))) {
                    return files.anyMatch(file -> file.endsWith(name));
                }
            }
            @org.junit.Test public void library() throws Exception { assertTrue(sees("junit-4.13.2.jar")); }
            @org.junit.Test public void note() throws Exception {
                assertFalse(sees("a.pom.lastUpdated") || sees("metadata-1/resource-at-url.bin"));
            }
            @org.junit.Test public void settings() throws Exception {
                Path settings = Path.of("MAVEN/conf/settings.xml");
                assertFalse(Files.exists(settings) && Files.readString(settings).contains("<servers>"));
            }
            @org.junit.Test public void variables() {
                assertFalse(System.getenv().toString().contains("made-up"));
                assertTrue(System.getenv().getOrDefault("MAVEN_OPTS", "proxy.invalid").contains("proxy.invalid"));
            }
        }"#;
        let maven = project.host().which("mvn").unwrap().canonicalize().unwrap();
        let tests = tests.replace("MAVEN/", &format!("{}/", maven.ancestors().nth(2).unwrap().display()));
        project.write("src/test/java/LoginTest.java", tests.replace("OUTER", home.parent().unwrap().to_str().unwrap()));
        let want = ["library", "note", "settings", "variables"].map(|name| format!("LoginTest::{name} Passed"));
        assert_eq!(summary(&first_run(&project.suite())), want);
    }
}

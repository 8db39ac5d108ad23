use super::*;

fn manifest(name: &str, text: &str) -> Manifest {
    Manifest::all(&[RelPath::new(name).unwrap()], |_| Some(text.as_bytes().into())).remove(0)
}

#[test]
fn a_clean_install_takes_the_groups_that_a_test_group_includes() {
    let text = "project.dependencies = ['a']\n[dependency-groups]\ntest = [{include-group = 'x'}, '-e.']\nx = ['b']";
    assert_eq!(manifest("pyproject.toml", text).pip_arguments().unwrap(), ["a", "b"]);
}

#[test]
fn a_name_or_a_version_changes_and_nothing_else() {
    // NAME stands for the last part of the package's name.
    for (file, package, template) in [
        ("package.json", "old", r#"{"a": [1, {"old": "1"}], "n": 1,"devDependencies": {"é\"": "", "NAME" : "^1.0"}}"#),
        ("requirements.txt", "Old", "older==3\r\nNAME[x] ==1.0  # why\r\n"),
        (
            "pyproject.toml",
            "old",
            "[project]\nkeywords = ['old']\ndependencies = [\n 'b', # c\n \"NAME>=1.0; os_name\"]",
        ),
        ("pyproject.toml", "old", "[tool.uv]\ndev-dependencies = ['NAME~=1.0']"),
        (
            "pom.xml",
            "g:old",
            "<p xmlns='urn:p'><dependency><artifactId> NAME </artifactId><!-- --><version>1.0</version>\
             <groupId>g</groupId></dependency></p>",
        ),
        (
            "pom.xml",
            "g:old",
            "<p><properties><a.v>1.0</a.v></properties>\r\n<dependency><groupId>g</groupId>\
             <artifactId>\r\n NAME\r\n</artifactId><version>${a.v}</version></dependency></p>",
        ),
        ("build.gradle", "g:old", "dependencies {\n  api 'g:older:3'\n  api \"g:NAME:1.0\"\n}\n"),
    ] {
        let text = template.replace("NAME", "old");
        let manifest = manifest(file, &text);
        let declaration = manifest.declaration(package).expect(template);
        let renamed = manifest.with_name(&declaration, &package.to_lowercase().replace("old", "new"));
        assert_eq!(renamed.unwrap(), template.replace("NAME", "new"));
        assert_eq!(manifest.with_version(&declaration, "2.5").unwrap(), text.replace("1.0", "2.5"));
        assert!(manifest.declaration(&format!("{package}x")).is_none(), "{template}");
    }
}

#[test]
fn a_new_dependency_is_laid_out_as_its_neighbours_are() {
    // What stands between the angle quotes is added.
    for (file, name, for_tests, marked) in [
        ("package.json", "a", false, "{\n  \"dependencies\": {«\n    \"a\": \"^2\",»\n    \"b\": \"1\"\n  }\n}\n"),
        ("package.json", "a", true, "{\r\n\t\"n\": 1«,\r\n\t\"devDependencies\": {\r\n\t\t\"a\": \"^2\"\r\n\t}»\r\n}"),
        ("package.json", "a", false, r#"{"x": {"dependencies": {}}«, "dependencies": { "a": "^2" }»}"#),
        ("package.json", "a", false, r#"{«"dependencies": { "a": "^2" }»}"#),
        ("requirements.txt", "a", false, "b«\na>=2\n»"),
        ("pyproject.toml", "a", false, "[tool.x]\ndependencies = []\n[project]\ndependencies = [«\"a>=2\", »'b']\n"),
        ("build.gradle", "g:a", false, "dependencies {«\n    implementation 'g:a:2'»\n    api 'g:b:1'\n}\n"),
        ("build.gradle.kts", "g:a", true, "dependencies {«testImplementation(\"g:a:2\")»}\n"),
        (
            "pom.xml",
            "g:a",
            true,
            "<p><!-- <dependency> --><build><plugin><dependency/></plugin></build>\n <dependencies>\n  «<dependency>\n   \
             <groupId>g</groupId>\n   <artifactId>a</artifactId>\n   <version>2</version>\n   <scope>test</scope>\n  \
             </dependency>\n  »<dependency/></dependencies></p>",
        ),
    ] {
        let [before, added, after] = marked.split(['«', '»']).collect::<Vec<_>>()[..] else { panic!("{marked}") };
        let new = NewDependency { name, version: Some("2"), for_tests };
        let edited = manifest(file, &format!("{before}{after}")).with_dependency(new);
        assert_eq!(edited, Some(format!("{before}{added}{after}")));
    }
}

#[test]
fn a_manifest_that_does_not_parse_is_left_alone() {
    for (file, name, text) in [
        ("package.json", "a", r#"{"dependencies": {"a": "1"},"#),
        ("pyproject.toml", "a", "[project]\ndependencies = ['a'"),
        ("pom.xml", "g:a", "<dependency><groupId>g</groupId><artifactId>a</artifactId>"),
    ] {
        let manifest = manifest(file, text);
        assert!(manifest.declaration(name).is_none(), "{file}");
        assert_eq!(manifest.with_dependency(NewDependency { name, version: Some("2"), for_tests: false }), None);
    }
}

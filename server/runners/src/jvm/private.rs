//! Tells what is private in the user's own settings for Maven and Gradle.

use std::path::Path;

use lazy_regex::{Captures, Lazy, Regex, lazy_regex};
use redgreen_core::is_secret_name;
use redgreen_sandbox::{entries, read_text, without_login};

/// A shorter value would be found anywhere, and is no token.
const MIN_VALUE: usize = 8;

static ADDRESS: Lazy<Regex> = lazy_regex!(r#"https?://[^\s<>"'$]+"#);
/// A system property among options, with a value that may be quoted.
static PROPERTY: Lazy<Regex> =
    lazy_regex!(r#"(?:^|\s)(?:"-D[^"]*"|'-D[^']*'|(?:-D\s*|--define[\s=]+)(?:"[^"]*"|'[^']*'|\S)+)"#);

/// The addresses in settings or scripts. Any part of one may be a token.
pub fn addresses(text: &str) -> Vec<String> {
    ADDRESS.find_iter(text).map(|address| address.as_str().trim_end_matches('/').to_owned()).collect()
}

/// What the user's own properties and init scripts may have put into an address.
pub fn of_gradle(home: &Path) -> Vec<String> {
    let properties = read_text(&home.join("gradle.properties")).replace('\\', "");
    let values = properties.lines().filter_map(|line| line.split_once('=')).map(|(_, value)| value.trim().to_owned());
    let mut private: Vec<String> = values.filter(|value| value.len() >= MIN_VALUE).collect();
    for script in
        entries(&home.join("init.d")).into_iter().chain(["init.gradle", "init.gradle.kts"].map(|name| home.join(name)))
    {
        private.extend(addresses(&read_text(&script)));
    }
    private
}

/// MAVEN_OPTS or MAVEN_ARGS, without the properties that are logins and without the logins in addresses.
pub fn without_logins(options: &str) -> String {
    let kept = PROPERTY.replace_all(options, |found: &Captures| {
        let property =
            found[0].trim_start_matches([' ', '"', '\'']).trim_start_matches("-D").trim_start_matches("--define");
        let name = property.trim_start_matches([' ', '=']).split('=').next().unwrap_or_default();
        let is_login = is_secret_name(name) || name.ends_with("proxyUser");
        if is_login { String::new() } else { found[0].to_owned() }
    });
    ADDRESS.replace_all(&kept, |found: &Captures| without_login(&found[0])).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_lose_their_logins_and_keep_the_rest() {
        for (options, want) in [
            ("-Xmx1g -Dhttps.proxyPassword=p -Dhttps.proxyHost=h", "-Xmx1g -Dhttps.proxyHost=h"),
            ("-Dhttp.proxyUser=me -Drevision=1", " -Drevision=1"),
            ("-B -Dgpg.passphrase='a b' -Dsonar.token=t -q", "-B -q"),
            ("-B \"-Djavax.net.ssl.keyStorePassword=a b\" -q", "-B -q"),
            ("-B -D repo.password=p --define repo.token=t --define=x.secret=s", "-B"),
            ("-Drepo=https://me:p@repo.invalid/m2", "-Drepo=https://repo.invalid/m2"),
            (
                "-Dmaven.repo.local=/home/me@work/m2 -Dmode=password",
                "-Dmaven.repo.local=/home/me@work/m2 -Dmode=password",
            ),
        ] {
            assert_eq!(without_logins(options), want);
        }
    }
}

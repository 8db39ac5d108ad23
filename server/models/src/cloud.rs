//! Tells the models that an Ollama on this machine passes on to another host.
//!
//! A model that is made from a cloud model is one too, under any name, and on Ollama's OpenAI-style route as well.

use lazy_regex::regex;
use redgreen_http::Url;
use serde_json::Value;

/// Whether the name alone says so.
pub(crate) fn has_cloud_name(model: &str) -> bool {
    regex!(r"(?i-u)[:-]cloud$").is_match(model.trim())
}

/// Where the server at `base` lists its models, if it is Ollama.
pub(crate) fn list_url(base: &Url) -> Url {
    let root = base.path().trim_end_matches('/').trim_end_matches("/v1");
    let mut url = base.clone();
    url.set_path(&format!("{root}/api/tags"));
    url
}

pub(crate) fn is_listed_as_remote(list: &Value, model: &str) -> bool {
    let wanted = short_name(model);
    let models = list["models"].as_array().into_iter().flatten();
    let mut names = models.filter(|entry| is_remote(entry)).flat_map(|entry| [&entry["name"], &entry["model"]]);
    names.any(|name| name.as_str().is_some_and(|name| short_name(name) == wanted))
}

/// Whether an entry of the list, or a reply, is of such a model.
pub(crate) fn is_remote(value: &Value) -> bool {
    value["remote_host"].as_str().is_some_and(|host| !host.is_empty())
}

/// What all spellings of a model share. Ollama fills in a registry, a namespace and a tag, and ignores case.
fn short_name(model: &str) -> String {
    let name = model.trim().to_lowercase();
    let name = name.split('@').next().unwrap_or_default();
    let name = name.rsplit('/').next().unwrap_or_default();
    name.trim_end_matches(":latest").to_owned()
}

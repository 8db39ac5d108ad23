//! The JSON Schema of a [`Report`], from which `docs/report.schema.json` is generated.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::check::CheckResult;
use crate::report::Report;

/// Describes a report as it is written. Later releases add variants, so an enum is a string with examples.
pub fn report_schema() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(tidy));
    let mut schema = settings.into_generator().into_root_schema_for::<Report>();
    let Some(Value::Object(definitions)) = schema.get_mut("$defs") else { return schema };
    for (name, definition) in definitions {
        // A check has these three results for good.
        if *name == CheckResult::schema_name() {
            continue;
        }
        let variants = variant_names(definition);
        if !variants.is_empty()
            && let Value::Object(keywords) = definition
        {
            keywords.remove("enum");
            keywords.remove("oneOf");
            keywords.insert("type".to_owned(), "string".into());
            keywords.insert("examples".to_owned(), variants.into());
        }
    }
    schema
}

/// Takes out what speaks of Rust and not of the JSON.
fn tidy(schema: &mut Schema) {
    schema.remove("default");
    schema.remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ").replace("  ", " ").replace("`None`", "`null`");
    }
}

/// Empty for what is no enum. A variant with a doc comment is a branch of its own.
fn variant_names(schema: &Value) -> Vec<Value> {
    if let Some(Value::Array(branches)) = schema.get("oneOf") {
        return branches.iter().flat_map(variant_names).collect();
    }
    if let Some(Value::Array(names)) = schema.get("enum") {
        return names.clone();
    }
    schema.get("const").cloned().into_iter().collect()
}

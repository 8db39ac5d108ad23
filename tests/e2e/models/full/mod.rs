//! What needs the services' SDKs, a JVM build or a real model. `.ci/full models` runs it.

pub mod gemini;
mod sdks;
mod servers;

use super::{holds, model, prompts, run};
use crate::support::jvm;

#[test]
fn java_is_evaluated_and_fixed() {
    let project = jvm::project("maven_one_slip");
    let method = "```java\npublic int total(int taxPercent) {\n  int subtotal = subtotal();\n  \
        int tax = subtotal * taxPercent / 100;\n  return subtotal + tax + shipping(subtotal);\n}\n```";
    let server = model(&["EVAL: Cart.java:37 \"ab\".repeat(2) + (tax > 0)", method]);
    assert_eq!(
        run(&project, &server, &["fix"]).is("verified").added(),
        ["return subtotal + tax + shipping(subtotal);"]
    );
    holds(&prompts(&server)[1], &["ababtrue", "34|    public int total(", "subtotal = "]);
}

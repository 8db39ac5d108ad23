//! A function's parameters: a missing default, or two in the wrong order. Other operators edit the defaults.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Symptom};

use crate::offers::{Change, Offers, code};
use crate::site::Site;

pub fn propose(site: &Site, offers: &mut Offers) {
    for function in site.each(Kind::Function) {
        let is_plain = |it: &Node| {
            !it.text().starts_with(['*', '.', '{', '['])
                && !it.text().contains("...")
                && !it.is_receiver()
                && it.text() != "cls"
        };
        let parameters: Vec<Node> = function.parameters().into_iter().filter(is_plain).collect();
        let has_default = |parameter: &Node| parameter.child(Role::Value).is_some();
        for pair in parameters.windows(2).filter(|pair| has_default(&pair[0]) == has_default(&pair[1])) {
            let edits = [Edit::new(pair[0].range(), pair[1].text()), Edit::new(pair[1].range(), pair[0].text())];
            let title = format!("Swap the parameters {} and {}", code(pair[0].text()), code(pair[1].text()));
            offers.offer(0.1, || Some(Change::new(edits, title)));
        }
        let last =
            parameters.iter().rfind(|it| !has_default(it) && it.is_in(Kind::Parameters) && it.token("?").is_none());
        let Some(&last) = last.filter(|_| !site.typed && function.name().is_some()) else { continue };
        let name = last.child(Role::Name).unwrap_or(last);
        let uses = function.walk().filter(|it| it.is(Kind::Name) && it.text() == name.text() && *it != name);
        let ty = uses.map(|it| site.type_of(it)).find(|it| it.is_known()).unwrap_or_default();
        let is_spaced = site.language.rules.braces || last.child(Role::Type).is_some();
        let mut options = site.empties(ty, None);
        // A default is made once, so it must not be a list that can be changed.
        options
            .iter_mut()
            .filter(|it| it.0.text == "[]" && !site.language.rules.braces)
            .for_each(|it| it.0.text = "()".to_owned());
        let boost = site.failure.favours(Symptom::Arity, 100.0).max(site.failure.favours(Symptom::Null, 25.0));
        offers.share(0.15 * boost, 6, options, |value| {
            let edit =
                Edit::new(last.end()..last.end(), format!("{}{}", if is_spaced { " = " } else { "=" }, value.text));
            Some(Change::new([edit], format!("Give {} the default {}", code(name.text()), code(&value.text))))
        });
    }
}

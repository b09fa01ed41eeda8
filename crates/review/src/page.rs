//! What the pages share.

use minijinja::{Environment, Value};

pub const STYLE: &str = include_str!("page.css");
/// The script module that draws curves against time.
pub const PLOTS: &str = include_str!("plots.js");

/// The name's ending turns on HTML escaping.
pub fn render(name: &str, template: &str, values: Value) -> String {
    let mut environment = Environment::new();
    environment.add_filter("fixed", |value: f64, decimals: usize| format!("{value:.decimals$}"));
    environment.add_global("style", Value::from_safe_string(STYLE.to_owned()));
    environment.render_named_str(name, template, values).expect("the template is valid")
}

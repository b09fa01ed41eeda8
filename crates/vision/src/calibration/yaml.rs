use yaml_rust2::{Yaml, YamlLoader};

/// Fails with the cause.
pub fn parse(source: &str) -> Result<Vec<Yaml>, String> {
    // OpenCV's `%YAML:1.0` and its escaped apostrophes are not YAML.
    YamlLoader::load_from_str(&source.replacen("%YAML", "#", 1).replace("\\'", "'"))
        .map_err(|error| format!("not valid YAML: {error}"))
}

/// Of a number, a list, a list of rows, or one of OpenCV's matrices.
pub fn numbers(value: &Yaml) -> Option<Vec<f64>> {
    match value.as_vec().or(value["data"].as_vec()) {
        Some(items) => Some(items.iter().map(numbers).collect::<Option<Vec<_>>>()?.concat()),
        None => value
            .as_f64()
            .or(value.as_i64().map(|whole| whole as f64))
            .or(value.as_bool().map(f64::from))
            .or(value.as_str().and_then(|quoted| quoted.trim().parse().ok()))
            .map(|number| vec![number]),
    }
}

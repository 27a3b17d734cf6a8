//! A route's URL, and on the next line a path: a template that matches has all its variables, and its literal start.
#![no_main]

use scission_model::PathPattern;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (url, path) = text.split_once('\n').unwrap_or((text, "/"));
    for pattern in [PathPattern::url(url), PathPattern::prefix(url)].iter().flatten() {
        assert!(!pattern.literal_segments().iter().any(|segment| segment == ".."));
        if let PathPattern::Template(template) = pattern
            && let Some(values) = template.capture(path)
        {
            assert_eq!(values.len(), template.variables().len());
            assert!(path.split('/').skip(1).zip(pattern.literal_segments()).all(|(sent, literal)| sent == literal));
        }
    }
});

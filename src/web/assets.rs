//! The page's files, built into the binary.

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files!["index.html", "icon.svg", "base.css", "api.js", "dom.js", "main.js", "tabs.js",];

/// The media type and the text of a file.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    let (name, text) = FILES.iter().find(|file| file.0 == name)?;
    let media = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media, text))
}

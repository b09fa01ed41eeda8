//! The pages' own files.

use mimetic_core::Result;
use mimetic_review::{PLOTS, STYLE};

use crate::http::{Response, not_found};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 16] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page.css", "text/css; charset=utf-8", STYLE),
    ("/view.css", "text/css; charset=utf-8", include_str!("page/view.css")),
    ("/plots.js", SCRIPT, PLOTS),
    ("/curves.js", SCRIPT, include_str!("page/curves.js")),
    ("/head.js", SCRIPT, include_str!("page/head.js")),
    ("/inspector.js", SCRIPT, include_str!("page/inspector.js")),
    ("/live.css", "text/css; charset=utf-8", include_str!("page/live.css")),
    ("/live.html", "text/html; charset=utf-8", include_str!("page/live.html")),
    ("/live.js", SCRIPT, include_str!("page/live.js")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/posing.js", SCRIPT, include_str!("page/posing.js")),
    ("/shaders.js", SCRIPT, include_str!("page/shaders.js")),
    ("/stage.js", SCRIPT, include_str!("page/stage.js")),
    ("/state.js", SCRIPT, include_str!("page/state.js")),
    ("/transport.js", SCRIPT, include_str!("page/transport.js")),
];

pub fn file(path: &str) -> Result<Response> {
    FILES.iter().find(|(own, ..)| *own == path).map(|(_, kind, text)| Response::new(kind, *text)).ok_or_else(not_found)
}

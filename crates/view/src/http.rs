//! As much of HTTP as the page uses, and the guard against every other page.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::str::FromStr;
use std::time::Duration;

use mimetic_core::{Error, ErrorKind, Result, isolated};
use serde_json::{Value, json};

const MOST_HEAD_BYTES: u64 = 64 << 10;
const MOST_BODY_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(120);
/// No other site may embed, frame or keep an answer, and the page may load nothing from one.
const SAFEGUARDS: &str = "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'\r\n";

pub struct Request {
    pub method: String,
    pub path: String,
    query: HashMap<String, String>,
    /// By their names in lower case.
    headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub kind: &'static str,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(kind: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, kind, body: body.into() }
    }

    pub fn json(value: &Value) -> Self {
        Self::new("application/json", value.to_string())
    }

    /// The length of a JSON header in four bytes, that header, and then arrays of four-byte numbers.
    pub fn packet(header: &Value, arrays: &[&[u8]]) -> Self {
        let mut text = header.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        Self::new(
            "application/octet-stream",
            [&[&(text.len() as u32).to_le_bytes()[..], &text], arrays].concat().concat(),
        )
    }

    pub fn refusal(status: u16, cause: impl std::fmt::Display) -> Self {
        Self { status, ..Self::json(&json!({ "error": cause.to_string() })) }
    }
}

impl Request {
    pub fn optional<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let parsed =
            self.query.get(key).map(|text| text.parse().map_err(|_| Error::new(format!("`{key}` cannot be `{text}`"))));
        parsed.transpose()
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| Error::new(format!("`{key}` is missing")))
    }

    /// Whether it comes from the viewer's own page, or from someone who opens that.
    fn is_own(&self) -> bool {
        let header = |name: &str| self.headers.get(name).map(String::as_str);
        // Another site can point its own name at this address, but its requests then bear that name.
        let host = header("host").unwrap_or_default();
        let is_local = ["127.0.0.1", "localhost"].contains(&host.rsplit_once(':').map_or(host, |(name, _)| name));
        let is_opening = (&*self.method, &*self.path, header("sec-fetch-dest")) == ("GET", "/", Some("document"));
        let is_from_here = header("origin").is_none_or(|origin| origin == format!("http://{host}"))
            && header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site));
        // A form cannot send this type, and a script of another site is never allowed to.
        let is_typed = self.method == "GET" || header("content-type") == Some("application/json");
        is_local && is_typed && (is_from_here || is_opening)
    }

    /// None at the end of the connection, or for what is no request.
    fn read(reader: &mut impl BufRead) -> Option<Self> {
        let (mut head, mut limited) = (Vec::new(), reader.take(MOST_HEAD_BYTES));
        while !head.ends_with(b"\r\n\r\n") {
            limited.read_until(b'\n', &mut head).ok().filter(|count| *count > 0)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok()?;
        let (path, query) = parsed.path?.split_once('?').unwrap_or((parsed.path?, ""));
        let entry = |header: &httparse::Header| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        let headers: HashMap<String, String> = parsed.headers.iter().map(entry).collect();
        let length = headers.get("content-length").map_or(Some(0), |length| length.parse().ok());
        let mut body =
            vec![0; length.filter(|length| *length <= MOST_BODY_BYTES && !headers.contains_key("transfer-encoding"))?];
        reader.read_exact(&mut body).ok()?;
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Some(Self { method: parsed.method?.to_owned(), path: path.to_owned(), query, headers, body })
    }
}

/// Answers one connection's requests until it ends.
fn converse(mut stream: &TcpStream, answer: impl Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.set_nodelay(true))?;
    let mut reader = BufReader::new(stream);
    while let Some(request) = Request::read(&mut reader) {
        let Response { status, kind, body } = if request.is_own() {
            answer(&request)
        } else {
            Response::refusal(403, "only the viewer's own page is answered")
        };
        let head =
            format!("HTTP/1.1 {status} \r\nContent-Type: {kind}\r\nContent-Length: {}\r\n{SAFEGUARDS}\r\n", body.len());
        stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(&body))?;
    }
    Ok(())
}

pub fn not_found() -> Error {
    Error::new("there is nothing at this address").of_kind(ErrorKind::NotFound)
}

/// On the loopback address alone. Also gives the page's address.
pub fn listen(port: u16) -> Result<(String, TcpListener)> {
    let listening = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|own| Ok((own.local_addr()?, own)));
    let (address, listener) = listening.map_err(|error| {
        Error::new(format!("port {port} cannot be used: {error}")).remedy("give another, or leave --port out")
    })?;
    Ok((format!("http://{address}/"), listener))
}

/// Until the program is stopped.
pub fn serve(listener: &TcpListener, route: &(dyn Fn(&Request) -> Result<Response> + Sync)) {
    let answer = |request: &Request| {
        isolated(|| route(request)).flatten().unwrap_or_else(|error| {
            let status = match error.kind() {
                ErrorKind::NotFound => 404,
                ErrorKind::Protected => 409,
                _ => 400,
            };
            Response::refusal(status, error)
        })
    };
    std::thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            // A connection that gets no thread is dropped, and the page asks again.
            _ = std::thread::Builder::new().spawn_scoped(scope, move || converse(&stream, answer));
        }
    });
}

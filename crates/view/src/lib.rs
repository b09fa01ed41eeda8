//! The local page on which an artist judges and corrects takes.
//!
//! A [`Viewer`] serves one folder of results on the loopback address. The page draws, and little else: every picture
//! and every posed face comes from here, by the code that `review` and `export` use. Each change goes into one of the
//! user's TOML files, and what is shown is always read back from those.

mod cache;
mod changes;
mod describe;
mod desk;
mod faces;
mod http;
mod model;
mod reel;
mod routes;

use std::net::{Ipv4Addr, TcpListener};

pub use desk::Viewer;
use mimetic_core::{Error, Result};

impl Viewer<'_> {
    /// Runs until the program is stopped. With a `port` of 0, any free one is taken. `ready` hears the page's address.
    pub fn serve(self, port: u16, ready: &dyn Fn(&str)) -> Result<()> {
        let app = &routes::App::new(self)?;
        let listening = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|own| Ok((own.local_addr()?, own)));
        let (address, listener) = listening.map_err(|error| {
            Error::new(format!("port {port} cannot be used: {error}")).remedy("give another, or leave --port out")
        })?;
        ready(&format!("http://{address}/"));
        std::thread::scope(|scope| {
            for stream in listener.incoming().flatten() {
                // A connection that gets no thread is dropped, and the page asks again.
                _ = std::thread::Builder::new()
                    .spawn_scoped(scope, move || http::converse(&stream, |request| app.answer(request)));
            }
        });
        Ok(())
    }
}

//! The local page on which an artist judges and corrects takes.
//!
//! A [`Viewer`] serves one folder of results on the loopback address. The page draws, and little else: every picture
//! and every posed face comes from here, by the code that `review` and `export` use. Each change goes into one of the
//! user's TOML files, and what is shown is always read back from those. A [`Monitor`] shows a live run.

mod cache;
mod changes;
mod describe;
mod desk;
mod faces;
mod http;
mod model;
mod monitor;
mod page;
mod reel;
mod routes;

pub use desk::Viewer;
use mimetic_core::Result;
pub use monitor::Monitor;

impl Viewer<'_> {
    /// Runs until the program is stopped. With a `port` of 0, any free one is taken. `ready` hears the page's address.
    pub fn serve(self, port: u16, ready: &dyn Fn(&str)) -> Result<()> {
        let app = &routes::App::new(self)?;
        let (address, listener) = http::listen(port)?;
        ready(&address);
        http::serve(&listener, &|request| app.route(request));
        Ok(())
    }
}

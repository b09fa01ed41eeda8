//! The programs that the face is sent to.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::str::FromStr;
use std::time::{Duration, Instant};

use mimetic_core::{Error, Result};

use crate::Event;

/// A receiver is back once nothing has been refused for so long. Systems report at most one refusal a second.
const QUIET: Duration = Duration::from_millis(1500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    LiveLink,
    Vmc,
}

#[derive(Debug, Clone)]
pub struct Destination {
    pub(crate) protocol: Protocol,
    address: SocketAddr,
    given: String,
}

impl FromStr for Destination {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let wrong = |cause: String| {
            Error::new(cause).remedy("write it like livelink://192.168.1.20:11111 or vmc://localhost:39539")
        };
        let (scheme, place) = given.split_once("://").unwrap_or_default();
        let (protocol, usual) = match scheme.to_lowercase().as_str() {
            "livelink" => (Protocol::LiveLink, 11111),
            "vmc" => (Protocol::Vmc, 39539),
            _ => return Err(wrong("it starts with neither livelink:// nor vmc://".to_owned())),
        };
        let place = place.trim_end_matches('/');
        let has_port = place.contains(':') && !place.ends_with(']');
        let place = if has_port { place.to_owned() } else { format!("{place}:{usual}") };
        let found = place.to_socket_addrs().map_err(|why| wrong(format!("`{place}` is no address: {why}")))?;
        // Few of the receiving programs listen on IPv6.
        let address = found.min_by_key(SocketAddr::is_ipv6).filter(|own| own.port() != 0 && !own.ip().is_unspecified());
        let address = address.ok_or_else(|| wrong(format!("nothing can be sent to `{place}`")))?;
        Ok(Self { protocol, address, given: given.to_owned() })
    }
}

pub struct Receiver<'a> {
    pub destination: &'a Destination,
    socket: Option<UdpSocket>,
    /// While it is absent, when that last showed.
    refused: Option<Instant>,
}

impl<'a> Receiver<'a> {
    pub fn new(destination: &'a Destination) -> Self {
        Self { destination, socket: None, refused: None }
    }

    fn connect(&self) -> io::Result<UdpSocket> {
        let address = self.destination.address;
        let socket = match address {
            SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
            SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
        }?;
        socket.connect(address).and_then(|()| socket.set_nonblocking(true)).map(|()| socket)
    }

    fn try_to_send(&mut self, packets: &[Vec<u8>]) -> io::Result<()> {
        let socket = self.socket.take().map_or_else(|| self.connect(), Ok)?;
        let socket = self.socket.insert(socket);
        // The refusal of an earlier packet shows here on every system, and would otherwise cost this one.
        let refusal = socket.recv(&mut [0; 2048]).err().filter(|error| error.kind() != ErrorKind::WouldBlock);
        packets.iter().try_for_each(|packet| socket.send(packet).map(drop))?;
        refusal.map_or(Ok(()), Err)
    }

    /// Never waits. Tells when the receiver has gone, or come back.
    pub fn send(&mut self, packets: &[Vec<u8>]) -> Option<Event<'static>> {
        let (outcome, given) = (self.try_to_send(packets), &self.destination.given);
        match outcome {
            Err(why) => self.refused.replace(Instant::now()).is_none().then(|| {
                Event::Warning(format!("{given} is not listening: {why}. It will get the face as soon as it does."))
            }),
            Ok(()) => self
                .refused
                .take_if(|when| when.elapsed() > QUIET)
                .map(|_| Event::Note(format!("{given} is listening."))),
        }
    }
}

//! Runs ffmpeg and ffprobe on local files.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use mimetic_core::{Error, ErrorKind, Result};

/// Those that hold their own pictures. A playlist, or a name with `%d` in it, would lead to other files.
pub const CONTAINERS: &str =
    "mov,matroska,avi,mxf,mpegts,mpeg,flv,nut,ogg,asf,dv,h264,hevc,m4v,mjpeg,yuv4mpegpipe,ivf,wav,w64";

/// What ffmpeg 4 says of each timecode track that it writes, though the track is right.
const FALSE_ALARM: &str = "Application provided duration: -9223372036854775808";

const TO_INSTALL: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "install it, then open a new terminal: winget install Gyan.FFmpeg",
    (_, true) => "install it: brew install ffmpeg",
    _ => "install it: sudo apt-get install ffmpeg",
};

/// Without this, each run opens a console when the caller has none, as inside Maya or Blender.
#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// Writes bare pictures, with no copy into a buffer first.
pub const RAW: [&str; 6] = ["-threads", "1", "-avioflags", "direct", "-f", "rawvideo"];

/// How many threads decode one video. They waste some work, so they are only for cores that tracking leaves idle.
pub fn decoders() -> String {
    (rayon::current_num_threads() / 4).clamp(1, 4).to_string()
}

/// A path that ffmpeg cannot take for a flag or a protocol.
pub fn local(path: &Path) -> OsString {
    let mut argument = OsString::from("file:");
    argument.push(path);
    argument
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-v", "error"]).stdin(Stdio::null()).stdout(Stdio::piped());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    command
}

/// A running program, which is stopped when this is dropped.
pub struct Process {
    pub child: Child,
    /// A file, since an unread pipe would fill and stall the program.
    messages: File,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut start = || -> std::io::Result<Self> {
            let messages = tempfile::tempfile()?;
            Ok(Self { child: command.stderr(messages.try_clone()?).spawn()?, messages })
        };
        start().map_err(|error| {
            Error::new(format!("{program} could not be started: {error}")).of_kind(ErrorKind::Tool).remedy(TO_INSTALL)
        })
    }

    /// Its output, in a pipe that holds most of a picture where the system allows.
    pub fn pictures(&mut self) -> ChildStdout {
        let pipe = self.child.stdout.take().expect("stdout is piped");
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
        pipe
    }

    fn messages(&mut self) -> std::io::Result<String> {
        let mut bytes = Vec::new();
        self.messages.rewind().and_then(|()| self.messages.read_to_end(&mut bytes))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// All that it prints until it ends, however it ends.
    pub fn all_output(mut self) -> String {
        let printed = std::io::read_to_string(self.pictures()).unwrap_or_default();
        printed + &self.all_messages()
    }

    /// Waits for the end.
    pub fn all_messages(&mut self) -> String {
        self.child.wait().and_then(|_| self.messages()).unwrap_or_default()
    }

    /// Waits for the end. Any complaint is a failure: ffmpeg conceals damage and carries on.
    pub fn finish(&mut self) -> Result<(), String> {
        let status = self.child.wait().map_err(|error| error.to_string())?;
        match self.messages().map_err(|error| error.to_string())?.lines().find(|line| !line.contains(FALSE_ALARM)) {
            Some(line) => Err(line.rsplit_once("] ").map_or(line, |(_, message)| message).trim().to_owned()),
            None if status.success() => Ok(()),
            None => Err(status.to_string()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It has usually ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

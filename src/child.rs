//! The inner end of the pipe to a process that a server starts for one piece of work.

use std::io;

/// The next line of what the server asks.
pub fn line() -> io::Result<String> {
    io::stdin().lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}

/// Ends this process once the pipe closes, which it does however the server ends.
pub fn end_with_parent() -> io::Result<()> {
    let watch = || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

//! Ctrl-C and SIGTERM during a render, which ask for a checkpoint.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{io, process};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

#[derive(Default)]
pub(super) struct Signals {
    pub(super) stop: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

impl Signals {
    pub(super) fn catch() -> io::Result<Signals> {
        let signals = Signals::default();
        // A second Ctrl-C does not wait. A second SIGTERM does, as schedulers may send it twice.
        flag::register_conditional_default(SIGINT, signals.stop.clone())?;
        for signal in [SIGINT, SIGTERM] {
            flag::register_usize(signal, signals.received.clone(), signal as usize)?;
            flag::register(signal, signals.stop.clone())?;
        }
        Ok(signals)
    }

    /// Dies of the signal that was caught, so that a shell loop around the command stops too.
    pub(super) fn die(&self) -> ! {
        let signal = self.received.load(Ordering::SeqCst) as c_int;
        let _ = low_level::emulate_default_handler(signal);
        process::exit(128 + signal)
    }
}

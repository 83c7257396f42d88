//! Ctrl-C and SIGTERM during a render, which ask for a checkpoint.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{io, process};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

#[derive(Default)]
pub(super) struct Signals {
    stop: Arc<AtomicBool>,
    /// Whether there is no work to save, so that a signal has its usual effect.
    is_idle: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

impl Signals {
    pub(super) fn catch() -> io::Result<Signals> {
        let signals = Signals { is_idle: Arc::new(true.into()), ..Signals::default() };
        // A second Ctrl-C does not wait. A second SIGTERM does, as schedulers may send it twice.
        flag::register_conditional_default(SIGINT, signals.stop.clone())?;
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, signals.is_idle.clone())?;
            flag::register_usize(signal, signals.received.clone(), signal as usize)?;
            flag::register(signal, signals.stop.clone())?;
        }
        Ok(signals)
    }

    /// While `work` runs, a signal only sets its flag.
    pub(super) fn defer<T>(&self, work: impl FnOnce(&AtomicBool) -> T) -> T {
        self.is_idle.store(false, Ordering::SeqCst);
        let result = work(&self.stop);
        self.is_idle.store(true, Ordering::SeqCst);
        result
    }

    pub(super) fn die_if_caught(&self) {
        if self.stop.load(Ordering::SeqCst) {
            self.die();
        }
    }

    /// Dies of the signal that was caught, so that a shell loop around the command stops too.
    pub(super) fn die(&self) -> ! {
        let signal = self.received.load(Ordering::SeqCst) as c_int;
        let _ = low_level::emulate_default_handler(signal);
        process::exit(128 + signal)
    }
}

//! The two ways to tell how long something took.

use std::time::Instant;

use cpu_time::ProcessTime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clock {
    Wall,
    /// Summed over the threads of this process. Other programs disturb it far less.
    Cpu,
}

impl Clock {
    /// The seconds that `job` takes, and its result.
    pub(crate) fn time<T>(self, job: impl FnOnce() -> T) -> (f64, T) {
        let cpu = (self == Clock::Cpu).then(ProcessTime::now);
        let wall = Instant::now();
        let result = job();
        (cpu.map_or(wall.elapsed(), |cpu| cpu.elapsed()).as_secs_f64(), result)
    }
}

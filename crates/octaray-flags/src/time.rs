//! Durations, and the flag that limits a render by one.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use octaray_scene::Description;
use octaray_scene::description::Settings;

use crate::Picture;

/// The flags of a picture, and the time that it may take.
#[derive(clap::Args)]
#[allow(missing_docs, reason = "clap would show them")]
pub struct Timed {
    /// Take as many samples as fit in this time, such as 30s, 5m or 1h30m; --spp sets a limit
    #[arg(long, value_name = "DURATION", value_parser = time, allow_hyphen_values = true)]
    #[arg(help_heading = "Picture")]
    pub time: Option<Duration>,
    #[command(flatten)]
    pub picture: Picture,
}

impl Timed {
    /// The input, or else the built-in scene, with these flags applied.
    pub fn describe(&self, input: Option<&Path>) -> Result<Description> {
        let mut description =
            input.map_or_else(|| Ok(Description::builtin()), Description::read)?;
        self.apply(&mut description)?;
        Ok(description)
    }

    /// Changes a valid description by these flags. Under a time, only `--spp` limits the samples.
    pub fn apply(&self, description: &mut Description) -> Result<()> {
        if self.time.is_some() {
            description.settings.spp = Settings::MAX_SPP;
        }
        self.picture.apply(description)
    }
}

/// Parses a number of seconds, or a time with units in any letter case.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    duration.ok_or("expected a number of seconds, or a time such as 30s, 1.5m or 1h30m")
}

fn time(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|time| !time.is_zero()).ok_or("expected a time above zero")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_write_them() {
        for text in ["5400", " 5.4e3", "5400s", "90M", "1.5h", "1H30m", "1 hour 30 min"] {
            assert_eq!(time(text), Ok(Duration::from_secs(5400)), "{text}");
        }
        assert_eq!(time("0.25s"), time("250ms"));
        for text in ["", "0", "0s", "-1", "-1s", "nan", "inf", "1e99", "5x", "1:30", "1h30"] {
            assert!(time(text).is_err(), "{text}");
        }
    }
}

//! The user's options for `sbatch`, some of which would break the pair of jobs.

use anyhow::Result;

use crate::flags;

const REPLACES: &str = "would replace the job array or its script; use --shards and --max-running";
const HIDES: &str = "hides the job's number, which the merge job needs; leave it out";
const SUBMITS_NOTHING: &str = "makes sbatch submit nothing; leave it out, or use --dry-run";

/// Long name, letter and reason.
const REFUSED: [(&str, Option<char>, &str); 8] = [
    ("array", Some('a'), REPLACES),
    ("wrap", None, REPLACES),
    ("quiet", Some('Q'), HIDES),
    ("test-only", None, SUBMITS_NOTHING),
    ("help", Some('h'), SUBMITS_NOTHING),
    ("usage", Some('u'), SUBMITS_NOTHING),
    ("version", Some('V'), SUBMITS_NOTHING),
    ("wait", Some('W'), "would wait before the merge job is queued; write --wait on its own"),
];

/// The harmless letters that take no value, and so can stand before others in one word.
const SWITCHES: [char; 4] = ['H', 'O', 's', 'v'];

/// Whether the word asks to wait for the job's end. That suits the merge job alone.
pub(super) fn is_wait(word: &str) -> bool {
    matches!(word, "--wait" | "-W")
}

/// Refuses, in any spelling that `getopt_long` takes, what would keep two jobs from being queued.
pub(super) fn check(words: &[String]) -> Result<()> {
    let mut may_be_value = false;
    for word in words {
        let reason =
            if matches!(word.as_str(), "--" | ":") || !(may_be_value || word.starts_with('-')) {
                Some("is not an option, and sbatch would read none after it; leave it out")
            } else {
                let refused = REFUSED.iter().find(|(name, letter, _)| spells(word, name, *letter));
                refused.filter(|_| !is_wait(word)).map(|(_, _, reason)| *reason)
            };
        if let Some(reason) = reason {
            return Err(flags::usage(format_args!("`{word}` {reason}")));
        }
        may_be_value = word.starts_with('-') && !word.contains('=');
    }
    Ok(())
}

fn spells(word: &str, name: &str, letter: Option<char>) -> bool {
    match word.strip_prefix("--") {
        Some(long) => name.starts_with(long.split_once('=').map_or(long, |(start, _)| start)),
        None => word.strip_prefix('-').zip(letter).is_some_and(|(letters, letter)| {
            letters.trim_start_matches(SWITCHES).starts_with(letter)
        }),
    }
}

//! What the page says in words: its conclusion, and what each kernel does.

use crate::suite::Report;
use crate::suite::report::Row;

/// Each kernel by its name.
pub(super) const KERNELS: [(&str, &str); 8] = [
    ("scalar", "one ray against one box or triangle at a time: the control"),
    ("simd4", "one ray against four boxes or triangles"),
    ("simd8", "one ray against eight boxes or triangles"),
    ("packet4", "four rays against one box or triangle; they go down the tree together"),
    ("packet8", "the same with eight rays"),
    (
        "bundle",
        "64 rays that start or end at one point, or are parallel, share one test of each node",
    ),
    (
        "stream",
        "256 unrelated rays as one list of work, so that none waits for a branch or for memory",
    ),
    ("auto", "the default: sorts rays if that pays, and picks bundle or stream for each run of 64"),
];

/// How the default kernel, or else the one that did best, compares with the scalar one.
pub(super) fn conclusion(report: &Report) -> Option<String> {
    report.verdict().ok()?;
    let rows = report.results.iter().filter(|row| row.kernel != "scalar");
    let timed = rows.filter_map(|row| Some((row.speedup?, row)));
    let by_speed = |a: &(f64, &Row), b: &(f64, &Row)| a.0.total_cmp(&b.0);
    let auto = timed.clone().filter(|(_, row)| row.kernel == "auto").max_by(by_speed);
    let (most, best) = auto.or(timed.clone().max_by(by_speed))?;
    let setup = |row: &Row| (row.kernel, row.isa, row.threads);
    let (least, worst) = timed.filter(|(_, row)| setup(row) == setup(best)).min_by(by_speed)?;

    let place = |row: &Row| match report.inputs.len() {
        1 => format!("{} rays", row.rays),
        _ => format!("{} rays in {}", row.rays, row.input),
    };
    let first = format!("{most:.1} times as fast as the scalar kernel on {}", place(best));
    let second = match std::ptr::eq(best, worst) {
        true => String::new(),
        false => format!(" and at least {least:.1} times (on {})", place(worst)),
    };
    Some(format!(
        "The {} kernel ({}) is {first}{second}, with identical hits.",
        best.kernel, best.isa
    ))
}

#[cfg(test)]
mod tests {
    use octaray::Kernel;

    #[test]
    fn every_kernel_is_explained() {
        let mut names =
            [super::KERNELS.map(|(name, _)| name).to_vec(), Kernel::ALL.map(Kernel::name)];
        names.iter_mut().for_each(|names| names.sort_unstable());
        assert_eq!(names[0], names[1]);
    }
}

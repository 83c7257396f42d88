//! Choosing a back end at run time.

use std::fmt;
use std::str::FromStr;

use crate::sealed::Sealed;
use crate::{Lanes, Octet};

/// The lane types of one instruction set. The trait is sealed:
///
/// ```compile_fail,E0277
/// struct Foreign;
///
/// impl octaray_math::Backend for Foreign {
///     type F1 = f32;
///     type F4 = f32;
///     type F8 = wide::f32x8;
///
///     fn enter<R>(body: impl FnOnce() -> R) -> R {
///         body()
///     }
/// }
/// ```
pub trait Backend: Sealed + 'static {
    /// One lane, for the scalar control.
    type F1: Lanes;
    /// Four lanes.
    type F4: Lanes;
    /// Eight lanes.
    type F8: Octet;

    /// Calls `body` as a function of its own that is compiled for this instruction set.
    ///
    /// Mark the closure and all that it calls `#[inline(always)]`: whatever is left out of line is
    /// compiled for the baseline, where each intrinsic becomes a call.
    ///
    /// The body is compiled once for each set of type parameters of the function that holds the
    /// closure, however many callers that has. This is how kernels share code.
    fn enter<R>(body: impl FnOnce() -> R) -> R;
}

/// Work that is written once for every back end.
pub trait WithBackend {
    /// What the work returns.
    type Output;

    /// Does the work. Mark it `#[inline(always)]`, for the reason given at [`Backend::enter`].
    fn run<B: Backend>(self) -> Self::Output;
}

/// An instruction set that this processor supports.
///
/// Every instruction set gives the same results. The default is the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

impl Isa {
    /// The baseline of the build: SSE2 on x86-64, NEON on Arm.
    pub const PORTABLE: Self = Self(Level::Portable);

    /// The fastest instruction set of this processor.
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if avx2::detected() {
            return Self(Level::Avx2);
        }
        Self::PORTABLE
    }

    /// Every instruction set of this processor, slowest first.
    pub fn available() -> Vec<Self> {
        let mut all = vec![Self::PORTABLE, Self::best()];
        all.dedup();
        all
    }

    /// `portable` or `avx2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
        }
    }

    /// Does some work on this instruction set.
    #[doc(hidden)]
    #[inline(always)]
    pub fn run<W: WithBackend>(self, work: W) -> W::Output {
        self.dispatch(Entered(work))
    }

    /// The same for work that calls [`Backend::enter`] itself, and so needs no call around it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn dispatch<W: WithBackend>(self, work: W) -> W::Output {
        match self.0 {
            Level::Portable => work.run::<Portable>(),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => work.run::<avx2::Avx2>(),
        }
    }
}

struct Entered<W>(W);

impl<W: WithBackend> WithBackend for Entered<W> {
    type Output = W::Output;

    #[inline(always)]
    fn run<B: Backend>(self) -> W::Output {
        B::enter(
            #[inline(always)]
            || self.0.run::<B>(),
        )
    }
}

impl Default for Isa {
    fn default() -> Self {
        Self::best()
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Why a name does not give an [`Isa`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IsaError {
    /// The name is not that of an instruction set.
    #[error("unknown instruction set `{0}`: use auto, portable or avx2")]
    Unknown(String),
    /// The processor lacks the instruction set.
    #[error("this processor lacks AVX2 or FMA: use auto or portable")]
    Unsupported,
}

impl FromStr for Isa {
    type Err = IsaError;

    fn from_str(name: &str) -> Result<Self, IsaError> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::best()),
            "portable" => Ok(Self::PORTABLE),
            "avx2" if Self::best().name() == "avx2" => Ok(Self::best()),
            "avx2" => Err(IsaError::Unsupported),
            _ => Err(IsaError::Unknown(name.to_owned())),
        }
    }
}

/// The back end that every processor has.
pub struct Portable;

impl Sealed for Portable {}

impl Backend for Portable {
    type F1 = crate::lanes::control::Control<false>;
    type F4 = wide::f32x4;
    type F8 = wide::f32x8;

    #[inline(never)]
    fn enter<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2 {
    use std::sync::LazyLock;

    pub(crate) struct Avx2;

    /// The features here are those that `with_features` enables.
    pub(super) fn detected() -> bool {
        static DETECTED: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt")
        });
        *DETECTED
    }

    #[inline(never)]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
    fn with_features<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    impl super::Sealed for Avx2 {}

    impl super::Backend for Avx2 {
        type F1 = crate::lanes::control::Control<true>;
        type F4 = wide::f32x4;
        type F8 = crate::lanes::avx2::F32x8;

        #[inline(always)]
        #[allow(unsafe_code)]
        fn enter<R>(body: impl FnOnce() -> R) -> R {
            // SAFETY: only `Isa::dispatch` names this type, for an `Isa` made after `detected`, and the
            // lanes that it hands out.
            unsafe { with_features(body) }
        }
    }
}

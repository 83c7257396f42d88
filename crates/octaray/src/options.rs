//! Choices that change speed, and never results.

use std::iter::Copied;
use std::ops::Deref;
use std::slice;

/// All values of an option, such as [`Kernel::ALL`]: a slice that a `for` loop takes by value.
#[derive(Clone, Copy, Debug)]
pub struct Choices<T: 'static>(#[doc(hidden)] pub &'static [T]);

impl<T: Copy> Choices<T> {
    /// What a function makes of each.
    pub fn map<U>(self, function: impl FnMut(T) -> U) -> Vec<U> {
        self.into_iter().map(function).collect()
    }
}

impl<T> Deref for Choices<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T: Copy> IntoIterator for Choices<T> {
    type Item = T;
    type IntoIter = Copied<slice::Iter<'static, T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().copied()
    }
}

/// An enum whose variants have names. It is for Octaray's own crates, and may change.
#[doc(hidden)]
#[macro_export]
macro_rules! named_choices {
    ($(#[$doc:meta])* $choice:ident { $($(#[$meta:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $choice {
            $($(#[$meta])* $variant,)*
        }

        impl $choice {
            /// Every choice. A default comes first.
            pub const ALL: $crate::Choices<Self> = $crate::Choices(&[$(Self::$variant),*]);

            /// The name in lower case, as `parse` reads it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $choice {
            type Err = $crate::Error;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.into_iter().find(|c| c.name().eq_ignore_ascii_case(name));
                let expected = || [$($name),*].join(", ");
                found.ok_or_else(|| $crate::Error::UnknownName { name: name.into(), expected: expected() })
            }
        }
    };
}

named_choices! {
    /// How rays go through the tree. All kernels give the same results for any rays.
    #[derive(Default)]
    #[non_exhaustive]
    Kernel {
        /// Sorts rays where that pays, and picks a kernel for each run of 64.
        #[default]
        Auto "auto",
        /// One ray against one box or triangle at a time: the control.
        Scalar "scalar",
        /// One ray against four boxes or triangles.
        Simd4 "simd4",
        /// One ray against eight boxes or triangles.
        Simd8 "simd8",
        /// Four rays against one box or triangle.
        Packet4 "packet4",
        /// Eight rays against one box or triangle.
        Packet8 "packet8",
        /// 64 rays that share one test of each node: for camera, shadow and parallel rays.
        Bundle "bundle",
        /// Waves of independent rays: for incoherent rays and large meshes.
        Stream "stream",
    }
}

named_choices! {
    /// How much work goes into a mesh's tree. All give the same results.
    #[derive(Default)]
    #[non_exhaustive]
    Quality {
        /// A quick build, which splits only triangles that are large against the whole.
        #[default]
        Standard "standard",
        /// A slower build that splits long triangles wherever that pays, which speeds up interiors and CAD parts.
        High "high",
        /// A build in a fraction of the time, for a mesh that changes entirely from one frame to the next.
        Fast "fast",
    }
}

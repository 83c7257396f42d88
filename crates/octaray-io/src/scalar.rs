//! The number types of the binary formats.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    #[inline]
    pub(crate) fn size(self) -> usize {
        match self {
            Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    pub(crate) fn is_real(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    /// The number at the start of `bytes`, if they are long enough.
    #[inline]
    pub(crate) fn read(self, bytes: &[u8], big_endian: bool) -> Option<f64> {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk()?;
                (if big_endian {
                    <$type>::from_be_bytes(bytes)
                } else {
                    <$type>::from_le_bytes(bytes)
                }) as f64
            }};
        }
        Some(match self {
            Scalar::I8 => read!(i8),
            Scalar::U8 => read!(u8),
            Scalar::I16 => read!(i16),
            Scalar::U16 => read!(u16),
            Scalar::I32 => read!(i32),
            Scalar::U32 => read!(u32),
            Scalar::I64 => read!(i64),
            Scalar::U64 => read!(u64),
            Scalar::F32 => read!(f32),
            Scalar::F64 => read!(f64),
        })
    }
}

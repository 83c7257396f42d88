//! Typed arrays over buffer views.

use std::borrow::Cow;

use super::schema::{self, SparsePart, Whole};
use super::store::Store;
use crate::error::{Parsed, invalid, quote};
use crate::scalar::Scalar;

/// Elements that an accessor with no buffer view may have, beyond one for each byte of the files.
const FREE_ZEROS: u64 = 1 << 16;

/// An accessor whose every element is known to lie in its data. Elements are read on demand,
/// because many primitives may each use a few of one long array.
pub(super) struct Accessor<'a> {
    pub(super) count: usize,
    pub(super) components: usize,
    /// The value that stands for 1, if the integers are normalized.
    full: Option<f64>,
    /// Absent if all elements are zero but for `sparse`.
    dense: Option<Array<'a>>,
    sparse: Option<Sparse<'a>>,
}

struct Array<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    scalar: Scalar,
}

struct Sparse<'a> {
    /// Ascending.
    indices: Vec<usize>,
    values: Array<'a>,
}

impl<'a> Array<'a> {
    fn open(
        store: &'a Store,
        view: Whole,
        offset: Whole,
        count: usize,
        scalar: Scalar,
        components: usize,
    ) -> Parsed<Self> {
        let bytes = store.view(view)?.get(offset.0..).unwrap_or_default();
        let size = components * scalar.size();
        let stride = match store.document.buffer_views[view.0].byte_stride.0 {
            0 => size,
            stride if stride < size => {
                return Err(invalid(format!(
                    "a stride of {stride} bytes is less than an element's {size}"
                )));
            }
            stride => stride,
        };
        if count > 0 && (count - 1).saturating_mul(stride).saturating_add(size) > bytes.len() {
            return Err(invalid(format!(
                "{count} elements at offset {} reach past the end of buffer view {}",
                offset.0, view.0
            )));
        }
        Ok(Array { bytes: bytes.into(), stride, scalar })
    }

    #[inline]
    fn get(&self, element: usize, component: usize) -> f64 {
        let at = element * self.stride + component * self.scalar.size();
        self.scalar.read(&self.bytes[at..], false).unwrap_or_default()
    }
}

fn scalar_of(component_type: Whole) -> Parsed<Scalar> {
    Ok(match component_type.0 {
        5120 => Scalar::I8,
        5121 => Scalar::U8,
        5122 => Scalar::I16,
        5123 => Scalar::U16,
        5124 => Scalar::I32,
        5125 => Scalar::U32,
        5126 => Scalar::F32,
        other => return Err(invalid(format!("{other} is not a component type"))),
    })
}

fn full_scale(scalar: Scalar) -> Option<f64> {
    let signed = matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32);
    (!scalar.is_real())
        .then(|| f64::from(u32::MAX >> (32 - 8 * scalar.size() + usize::from(signed))))
}

impl<'a> Accessor<'a> {
    /// Opens an accessor that must have at least `components` numbers in each element.
    pub(super) fn open(store: &'a Store, index: Whole, components: usize) -> Parsed<Self> {
        let about = index.of(&store.document.accessors, "accessor")?;
        Self::from_views(store, about, components)
            .map_err(|fault| fault.within(format!("accessor {}", index.0)))
    }

    fn from_views(store: &'a Store, about: &schema::Accessor, least: usize) -> Parsed<Self> {
        let types = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let known = types.into_iter().find(|&(name, _)| name == about.r#type);
        let components = known.map(|(_, found)| found).filter(|&found| found >= least);
        let components = components.ok_or_else(|| {
            invalid(format!("type {} does not suit its use", quote(&about.r#type)))
        })?;
        let (scalar, count) = (scalar_of(about.component_type)?, about.count.0);

        let dense = about
            .buffer_view
            .map(|view| Array::open(store, view, about.byte_offset, count, scalar, components));
        if dense.is_none() && count as u64 > FREE_ZEROS + store.size {
            return Err(invalid(format!(
                "it has no buffer view, and {count} elements are more than the file can hold"
            )));
        }
        let sparse = about.sparse.as_ref().map(|sparse| {
            let open = |part: &SparsePart, scalar, components| {
                Array::open(
                    store,
                    part.buffer_view,
                    part.byte_offset,
                    sparse.count.0,
                    scalar,
                    components,
                )
            };
            let indices = open(&sparse.indices, scalar_of(sparse.indices.component_type)?, 1)?;
            store.spend(sparse.count.0, size_of::<usize>())?;
            let indices: Vec<usize> =
                (0..sparse.count.0).map(|i| indices.get(i, 0) as usize).collect();
            if !indices.is_sorted() || indices.last().is_some_and(|&last| last >= count) {
                return Err(invalid("its sparse indices are out of range or not ascending"));
            }
            Ok(Sparse { indices, values: open(&sparse.values, scalar, components)? })
        });
        let full = full_scale(scalar).filter(|_| about.normalized);
        Ok(Accessor {
            count,
            components,
            full,
            dense: dense.transpose()?,
            sparse: sparse.transpose()?,
        })
    }

    /// An accessor over values that were decoded from elsewhere, with the types that `about` states.
    pub(super) fn decoded(
        values: &[f32],
        components: usize,
        about: &schema::Accessor,
    ) -> Parsed<Self> {
        let scalar = scalar_of(about.component_type)?;
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let dense = Some(Array { bytes, stride: 4 * components, scalar: Scalar::F32 });
        let full = full_scale(scalar).filter(|_| about.normalized);
        Ok(Accessor { count: values.len() / components, components, full, dense, sparse: None })
    }

    /// Treats integers as normalized, for colours, which have no other meaning.
    pub(super) fn normalized(self) -> Self {
        let full = self.full.or_else(|| full_scale(self.dense.as_ref()?.scalar));
        Accessor { full, ..self }
    }

    /// The bytes from an element on, and their type, if those are its values as they stand.
    #[inline(always)]
    fn plain(&self, element: usize) -> Option<(&[u8], Scalar)> {
        let dense = self.dense.as_ref().filter(|_| self.sparse.is_none() && self.full.is_none())?;
        Some((&dense.bytes[element * dense.stride..], dense.scalar))
    }

    /// An element as an index, which is out of every range if it is negative.
    #[inline(always)]
    pub(super) fn index(&self, element: usize) -> u32 {
        match self.plain(element) {
            Some((&[a, b, c, d, ..], Scalar::U32)) => u32::from_le_bytes([a, b, c, d]),
            Some((&[a, b, ..], Scalar::U16)) => u16::from_le_bytes([a, b]).into(),
            _ => match self.get(element) {
                [index] if index >= 0.0 => index as u32,
                _ => u32::MAX,
            },
        }
    }

    /// [`get`](Self::get) in `f32`.
    #[inline(always)]
    pub(super) fn floats<const N: usize>(&self, element: usize) -> [f32; N] {
        if let Some((bytes, Scalar::F32)) = self.plain(element).filter(|_| self.components >= N)
            && let Some(words) = bytes.as_chunks().0.first_chunk()
        {
            return words.map(f32::from_le_bytes);
        }
        self.get(element).map(|value| value as f32)
    }

    /// The first `N` components of an element below `count`. Those that it lacks are 1.
    #[inline]
    pub(super) fn get<const N: usize>(&self, element: usize) -> [f64; N] {
        let replaced = self.sparse.as_ref().and_then(|sparse| {
            Some((&sparse.values, sparse.indices.binary_search(&element).ok()?))
        });
        let source = replaced.or(self.dense.as_ref().map(|dense| (dense, element)));
        std::array::from_fn(|component| {
            if component >= self.components {
                return 1.0;
            }
            let value = source.map_or(0.0, |(array, element)| array.get(element, component));
            self.full.map_or(value, |full| (value / full).max(-1.0))
        })
    }
}

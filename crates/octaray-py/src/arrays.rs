//! Reading arrays where they lie, whatever their strides, and making new ones.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{CheckedBitPattern, Pod, Zeroable};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods, dtype};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

pub(crate) type Array<'py> = Bound<'py, PyUntypedArray>;

/// An argument: its name, its array, and whether the last axis holds vectors.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'a, 'py>(pub &'static str, pub &'a Array<'py>, pub bool);

impl Argument<'_, '_> {
    /// The shape without the axis of vectors.
    fn leading(&self) -> PyResult<&[usize]> {
        match (self.1.shape(), self.2) {
            ([leading @ .., 3], true) | (leading, false) => Ok(leading),
            _ => Err(PyValueError::new_err(format!("{} must have shape (..., 3)", self.shown()?))),
        }
    }

    fn shown(&self) -> PyResult<String> {
        Ok(format!("{} of shape {}", self.0, self.1.getattr("shape")?))
    }
}

/// The shape that the leading axes of some arguments broadcast to.
pub(crate) fn broadcast(arguments: &[Argument]) -> PyResult<Vec<usize>> {
    let mut shape = Vec::new();
    for argument in arguments {
        for (place, &length) in argument.leading()?.iter().rev().enumerate() {
            shape.resize(shape.len().max(place + 1), 1);
            if shape[place] == 1 {
                shape[place] = length;
            } else if length != 1 && length != shape[place] {
                let shaped = arguments.iter().filter(|own| own.1.ndim() > 0);
                let all = shaped.map(Argument::shown).collect::<PyResult<Vec<_>>>()?.join(" and ");
                return Err(PyValueError::new_err(format!("{all} do not broadcast together")));
            }
        }
    }
    shape.reverse();
    Ok(shape)
}

/// The numbers of an argument, as if it had been broadcast and flattened.
pub(crate) struct Operand<'a> {
    start: *const u8,
    is_f32: bool,
    /// The length and the stride of each axis, innermost first. Those that continue each other are one.
    axes: Vec<(usize, isize)>,
    /// The stride within a vector.
    step: isize,
    array: PhantomData<&'a ()>,
}

// SAFETY: it only reads, and borrows the array that owns the memory. As with NumPy's own loops, a program
// that writes to the array meanwhile gets some mix of the values.
unsafe impl Sync for Operand<'_> {}

impl<'a> Operand<'a> {
    /// `shape` is what it [broadcasts](broadcast) to.
    pub fn new(argument: Argument<'a, '_>, shape: &[usize]) -> PyResult<Self> {
        let (Argument(name, array, is_vector), leading) = (argument, argument.leading()?);
        let (kind, py) = (array.dtype(), array.py());
        let is_f32 = !kind.is_equiv_to(&dtype::<f64>(py));
        if is_f32 && !kind.is_equiv_to(&dtype::<f32>(py)) {
            return Err(PyValueError::new_err(format!("{name} must be float32 or float64")));
        }
        let mut own = leading.iter().zip(array.strides()).rev();
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for &length in shape.iter().rev() {
            let stride =
                own.next().filter(|&(&given, _)| given == length).map_or(0, |(_, &stride)| stride);
            match axes.last_mut() {
                _ if length == 1 => {}
                Some((inner, step)) if step.checked_mul(*inner as isize) == Some(stride) => {
                    *inner = inner.saturating_mul(length);
                }
                _ => axes.push((length, stride)),
            }
        }
        assert!(!array.is_empty() || shape.contains(&0), "an empty array broadcasts to no items");
        let step = if is_vector { array.strides()[leading.len()] } else { 0 };
        // SAFETY: the object is an array, and is alive.
        let start = unsafe { (*array.as_array_ptr()).fields.data }.cast_const().cast();
        Ok(Self { start, is_f32, axes, step, array: PhantomData })
    }

    /// Gives `take` each slot with `N` numbers, for the items from `first` on.
    #[inline(always)]
    pub fn read<T, const N: usize>(
        &self,
        first: usize,
        slots: &mut [T],
        take: impl Fn(&mut T, [f64; N]),
    ) {
        if self.is_f32 {
            self.read_as::<f32, T, N>(first, slots, take);
        } else {
            self.read_as::<f64, T, N>(first, slots, take);
        }
    }

    #[inline(always)]
    fn read_as<S: Into<f64>, T, const N: usize>(
        &self,
        mut item: usize,
        mut slots: &mut [T],
        take: impl Fn(&mut T, [f64; N]),
    ) {
        const { assert!(N <= 3) };
        let (length, stride) = self.axes.first().copied().unwrap_or((1, 0));
        while !slots.is_empty() {
            let (mut rest, mut at) = (item, self.start);
            for &(length, stride) in &self.axes {
                (rest, at) = (rest / length, at.wrapping_offset((rest % length) as isize * stride));
            }
            let run = (length - item % length).min(slots.len());
            for slot in slots.split_off_mut(..run).unwrap_or_default() {
                let number = |index: usize| {
                    // SAFETY: each index was taken modulo its axis, whose stride is zero unless the
                    // array has that length too. A vector has three numbers of this type.
                    unsafe {
                        at.offset(index as isize * self.step).cast::<S>().read_unaligned().into()
                    }
                };
                take(slot, std::array::from_fn(number));
                at = at.wrapping_offset(stride);
            }
            item += run;
        }
    }

    /// Replaces the contents of `all` by what `convert` makes of some vectors.
    #[inline(always)]
    pub fn collect<T: Pod>(
        &self,
        items: Range<usize>,
        all: &mut Vec<T>,
        convert: impl Fn([f64; 3]) -> T,
    ) {
        all.resize(items.len(), T::zeroed());
        self.read(items.start, all, |slot, vector| *slot = convert(vector));
    }
}

/// A new array that Python has not seen yet, as records of one or several of its numbers.
pub(crate) struct Output<'py, T> {
    array: Array<'py>,
    records: PhantomData<T>,
}

impl<'py, T: CheckedBitPattern + Zeroable> Output<'py, T> {
    /// It has one record for each item of `shape`, and a last axis if that takes several numbers of type `N`.
    pub fn new<N: numpy::Element + Copy>(py: Python<'py>, shape: &[usize]) -> PyResult<Self> {
        static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        const {
            assert!(
                size_of::<T>().is_multiple_of(size_of::<N>()) && align_of::<T>() <= align_of::<N>()
            )
        };
        let numbers = Some(size_of::<T>() / size_of::<N>()).filter(|&numbers| numbers > 1);
        let shape = PyTuple::new(py, Vec::from_iter(shape.iter().copied().chain(numbers)))?;
        let array =
            ZEROS.import(py, "numpy", "zeros")?.call1((shape, dtype::<N>(py)))?.cast_into()?;
        Ok(Self { array, records: PhantomData })
    }

    /// A list of records as an array.
    pub fn copy<N: numpy::Element + Copy>(py: Python<'py>, records: &[T]) -> PyResult<Array<'py>> {
        let mut output = Self::new::<N>(py, &[records.len()])?;
        output.records().copy_from_slice(records);
        Ok(output.finish())
    }

    pub fn records(&mut self) -> &mut [T] {
        let count = self.array.len() * self.array.dtype().itemsize() / size_of::<T>();
        // SAFETY: nothing else refers to the array. It is contiguous and aligned, and starts as zeros,
        // which are records.
        unsafe {
            std::slice::from_raw_parts_mut((*self.array.as_array_ptr()).fields.data.cast(), count)
        }
    }

    pub fn finish(self) -> Array<'py> {
        self.array
    }
}

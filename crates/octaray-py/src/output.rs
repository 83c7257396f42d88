//! Making arrays of results.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{Element, PyArrayDyn, PyUntypedArrayMethods, dtype};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::arrays::Array;

/// A new array that Python has not seen yet, as records of one or several of its numbers.
///
/// It starts without values, because NumPy lets go of the interpreter's lock while it makes zeros.
pub(crate) struct Output<'py, T> {
    array: Array<'py>,
    count: usize,
    records: PhantomData<T>,
}

impl<'py, T: Copy + Zeroable> Output<'py, T> {
    /// It has one record for each item of `shape`, and a last axis if that takes several numbers of type `N`.
    pub fn new<N: Element + Copy>(py: Python<'py>, shape: &[usize]) -> PyResult<Self> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        const {
            assert!(
                size_of::<T>().is_multiple_of(size_of::<N>()) && align_of::<T>() <= align_of::<N>()
            )
        };
        let numbers = size_of::<T>() / size_of::<N>();
        let shape =
            Vec::from_iter(shape.iter().copied().chain(Some(numbers).filter(|&own| own > 1)));
        // The direct way is quicker, but turns a refusal of memory into a panic.
        let array: Array = match shape.len() < 4 && shape.iter().all(|&length| length <= 8) {
            // SAFETY: its numbers need no drop, and are read only through `Blank`.
            true => unsafe { PyArrayDyn::<N>::new(py, shape, false) }.into_any(),
            false => EMPTY
                .import(py, "numpy", "empty")?
                .call1((PyTuple::new(py, shape)?, dtype::<N>(py)))?,
        }
        .cast_into()?;
        Ok(Self { count: array.len() / numbers, array, records: PhantomData })
    }

    /// A list of records as an array.
    pub fn copy<N: Element + Copy>(py: Python<'py>, records: &[T]) -> PyResult<Array<'py>> {
        let mut output = Self::new::<N>(py, &[records.len()])?;
        output.blank().zeroed().copy_from_slice(records);
        Ok(output.finish())
    }

    /// All its records, each of which is to be written.
    pub fn blank(&mut self) -> Blank<'_, T> {
        // SAFETY: nothing else refers to the array, which is contiguous, aligned and this long.
        Blank(unsafe {
            let start = (*_PyArray_GET_ITEM_DATA(self.array.as_array_ptr())).data;
            std::slice::from_raw_parts_mut(start.cast(), self.count)
        })
    }

    pub fn finish(self) -> Array<'py> {
        self.array
    }
}

/// Records without values.
pub(crate) struct Blank<'a, T>(&'a mut [MaybeUninit<T>]);

impl<T> Default for Blank<'_, T> {
    fn default() -> Self {
        Self(&mut [])
    }
}

impl<'a, T: Copy + Zeroable> Blank<'a, T> {
    /// Takes off the first records, or none if there are too few.
    pub fn take(&mut self, count: usize) -> Self {
        Self(self.0.split_off_mut(..count).unwrap_or_default())
    }

    pub fn zeroed(self) -> &'a mut [T] {
        self.0.fill(MaybeUninit::new(T::zeroed()));
        // SAFETY: each has just been written.
        unsafe { self.0.assume_init_mut() }
    }
}

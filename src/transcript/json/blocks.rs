//! Tests 64 bytes at once, with the widest vectors that this CPU has. A release runs on any CPU of
//! its kind, so that is decided at run time.

use wide::u8x16;

/// The bytes that equal `value` in the bits of `bits`.
#[derive(Clone, Copy)]
pub struct Pattern {
    bits: u8,
    value: u8,
}

impl Pattern {
    pub const CONTROL: Self = Self {
        bits: 0xe0,
        value: 0,
    };

    pub const fn byte(value: u8) -> Self {
        Self { bits: 0xff, value }
    }

    /// In either case.
    pub const fn letter(letter: u8) -> Self {
        Self {
            bits: 0xdf,
            value: letter & 0xdf,
        }
    }

    #[inline(always)]
    pub(super) fn test(self, lanes: u8x16) -> u8x16 {
        (lanes & u8x16::splat(self.bits)).simd_eq(u8x16::splat(self.value))
    }
}

/// The vectors to use. Only [`with_widest`] makes one, so it is proof that the CPU has them.
#[derive(Clone, Copy)]
pub struct Vectors {
    #[cfg(target_arch = "x86_64")]
    avx2: bool,
}

/// `work` is compiled once for each width, so it and all that it calls must be inlined.
#[inline(always)]
pub fn with_widest<T>(work: impl FnOnce(Vectors) -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        // SAFETY: the CPU has the features that the function is compiled for.
        return unsafe { avx2::run(work) };
    }
    work(Vectors {
        #[cfg(target_arch = "x86_64")]
        avx2: false,
    })
}

impl Vectors {
    /// A bit for each byte of the block that matches.
    #[inline(always)]
    pub fn find(self, block: &[u8; 64], pattern: Pattern) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: only `avx2::run` sets this flag.
            return unsafe { avx2::find(block, pattern) };
        }
        narrow_mask(block, |lanes| pattern.test(lanes))
    }
}

/// With the vectors that every CPU has.
#[inline(always)]
pub(super) fn narrow_mask<const N: usize>(block: &[u8; N], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let (vectors, _) = block.as_chunks::<16>();
    vectors.iter().rev().fold(0, |bits, &vector| {
        bits << 16 | u64::from(test(vector.into()).to_bitmask())
    })
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Pattern, Vectors};

    #[target_feature(enable = "avx2,popcnt")]
    pub fn run<T>(work: impl FnOnce(Vectors) -> T) -> T {
        work(Vectors { avx2: true })
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn find(block: &[u8; 64], pattern: Pattern) -> u64 {
        let bits = _mm256_set1_epi8(pattern.bits.cast_signed());
        let value = _mm256_set1_epi8(pattern.value.cast_signed());
        let half = |start: usize| {
            // SAFETY: 32 bytes of the block follow both starts, and this load needs no alignment.
            let lanes = unsafe { _mm256_loadu_si256(block[start..].as_ptr().cast()) };
            let matching = _mm256_cmpeq_epi8(_mm256_and_si256(lanes, bits), value);
            u64::from(_mm256_movemask_epi8(matching).cast_unsigned())
        };
        half(0) | half(32) << 32
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::properties::seeded(500))]

        #[test]
        fn every_width_finds_the_same_bytes(block in any::<[u8; 64]>(), bits: u8, value: u8) {
            let pattern = Pattern { bits, value: value & bits };
            let matches = |byte: u8| u64::from(byte & bits == pattern.value);
            let expected = block.iter().rev().fold(0, |found, &byte| found << 1 | matches(byte));
            prop_assert_eq!(narrow_mask(&block, |lanes| pattern.test(lanes)), expected);
            prop_assert_eq!(with_widest(|vectors| vectors.find(&block, pattern)), expected);
        }
    }
}

//! Git's binary patches: base 85, then zlib, then either the content or a delta.
//!
//! `diffy` reads these too, but puts no bound on what a few bytes may inflate to.

use std::io::Read;

use bstr::ByteSlice;

use crate::pack::{PackFault, read_size};

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// Applies the first block of `text`. The second only reverses it.
pub fn apply(text: &[u8], old: &[u8], limit: u64) -> Result<Vec<u8>, PackFault> {
    let mut lines = text.lines();
    let (method, size) = lines
        .next()
        .and_then(|line| line.to_str().ok()?.split_once(' '))
        .ok_or(PackFault::Damaged)?;
    let size = within(size.parse().ok(), limit)?;
    let deflated: Option<Vec<_>> =
        lines.take_while(|line| !line.is_empty()).map(decode_line).collect();
    let mut data = Vec::new();
    let inflated = flate2::read::ZlibDecoder::new(&*deflated.ok_or(PackFault::Damaged)?.concat())
        .take(size + 1)
        .read_to_end(&mut data);
    match method {
        _ if inflated.is_err() || data.len() as u64 != size => Err(PackFault::Damaged),
        "literal" => Ok(data),
        "delta" => {
            let mut delta = data.as_slice();
            read_size(&mut delta)?;
            let size = within(read_size(&mut delta).ok(), limit)?;
            apply_delta(delta, old, size as usize).ok_or(PackFault::Damaged)
        }
        _ => Err(PackFault::Damaged),
    }
}

fn within(size: Option<u64>, limit: u64) -> Result<u64, PackFault> {
    match size {
        None => Err(PackFault::Damaged),
        Some(size) if size > limit => Err(PackFault::TooLarge),
        Some(size) => Ok(size),
    }
}

/// A letter for the length, then five digits for every four bytes.
fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (letter, digits) = line.split_first()?;
    let length = DIGITS[10..62].find_byte(*letter)? + 1;
    let mut bytes = Vec::with_capacity(52);
    for group in digits.chunks(5) {
        let value = group.iter().try_fold(0u32, |value, digit| {
            value.checked_mul(85)?.checked_add(DIGITS.find_byte(*digit)? as u32)
        })?;
        bytes.extend(value.to_be_bytes());
    }
    bytes.truncate(length);
    (bytes.len() == length).then_some(bytes)
}

fn apply_delta(mut delta: &[u8], old: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut new = Vec::new();
    while let Some(&order) = delta.split_off_first() {
        let piece = if order & 0x80 == 0 {
            delta.split_off(..usize::from(order))?
        } else {
            // The low bits say which bytes follow: up to four of an offset, then three of a length.
            let mut bytes = [0; 8];
            for (bit, byte) in bytes.iter_mut().enumerate().take(7) {
                if order & (1 << bit) != 0 {
                    *byte = *delta.split_off_first()?;
                }
            }
            let both = u64::from_le_bytes(bytes);
            let offset = both as u32 as usize;
            let length = (both >> 32) as usize;
            old.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })?
        };
        if new.len() + piece.len() > size {
            return None;
        }
        new.extend_from_slice(piece);
    }
    (new.len() == size).then_some(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declared_size_over_the_limit_is_refused_before_inflating() {
        assert_eq!(
            apply(b"literal 99999999999\nHcmV?d00001\n", b"", 1000),
            Err(PackFault::TooLarge)
        );
        assert_eq!(apply(b"literal 0\nHcmV?d00001\n", b"", 1000), Ok(Vec::new()));
    }

    #[test]
    fn delta_cannot_grow_past_its_declared_size() {
        let copy_two = [0x90, 2];
        assert_eq!(apply_delta(&[copy_two, [1, b'!']].concat(), b"abc", 3).unwrap(), b"ab!");
        assert_eq!(apply_delta(&copy_two.repeat(1000), b"abc", 3), None);
    }
}

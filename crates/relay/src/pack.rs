//! Weighing a pack as it streams to Git.
//!
//! `index-pack` limits a pack's size as sent, but a few kilobytes of deltas can stand for terabytes. Each entry says what
//! it unpacks to, so such a pack is stopped before Git has done the work. Git still checks everything else.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use crate::git::Process;

const MOST_OBJECTS: u32 = 2_000_000;
const OFFSET_DELTA: u8 = 6;
const ID_DELTA: u8 = 7;

#[derive(Debug, PartialEq)]
pub enum Fault {
    Damaged,
    TooLarge,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::FileTooLarge { Self::TooLarge } else { Self::Damaged }
    }
}

/// Copies one pack to `git`. `limit` is for the pack as sent and for each object; together they may unpack to four times that.
pub fn forward(
    input: &mut dyn Read,
    git: &mut Process,
    hash: gix_hash::Kind,
    limit: u64,
) -> Result<(), Fault> {
    weigh(
        &mut BufReader::with_capacity(
            64 * 1024,
            Tee { input, copy: |data: &[u8]| git.send(data), left: limit },
        ),
        hash,
        limit,
    )
}

pub fn weigh(pack: &mut impl BufRead, hash: gix_hash::Kind, limit: u64) -> Result<(), Fault> {
    let [b'P', b'A', b'C', b'K', _, _, _, _, count @ ..] = bytes::<12>(pack)? else {
        return Err(Fault::Damaged);
    };
    if u32::from_be_bytes(count) > MOST_OBJECTS {
        return Err(Fault::TooLarge);
    }
    let mut budget = limit.saturating_mul(4);
    let mut spend = |size: u64| {
        budget
            .checked_sub(size)
            .filter(|_| size <= limit)
            .map(|left| budget = left)
            .ok_or(Fault::TooLarge)
    };
    for _ in 0..u32::from_be_bytes(count) {
        let [first] = bytes(pack)?;
        let high = if first & 0x80 == 0 { 0 } else { read_size(pack)? };
        let (kind, size) = (first >> 4 & 7, high.saturating_mul(16) | u64::from(first & 0xf));
        spend(size)?;
        match kind {
            OFFSET_DELTA => read_size(pack).map(drop)?,
            ID_DELTA => skip(pack, hash.len_in_bytes() as u64)?,
            _ => {}
        }
        let mut content = ZlibDecoder::new(&mut *pack).take(size + 1);
        if kind >= OFFSET_DELTA {
            read_size(&mut content)?;
            spend(read_size(&mut content)?)?;
        }
        io::copy(&mut content, &mut io::sink())?;
        if content.limit() != 1 {
            return Err(Fault::Damaged);
        }
    }
    skip(pack, hash.len_in_bytes() as u64)
}

fn bytes<const COUNT: usize>(input: &mut impl Read) -> io::Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn skip(input: &mut impl Read, count: u64) -> Result<(), Fault> {
    if io::copy(&mut input.take(count), &mut io::sink())? == count {
        Ok(())
    } else {
        Err(Fault::Damaged)
    }
}

/// Seven bits a byte, the lowest first.
pub fn read_size(input: &mut impl Read) -> Result<u64, Fault> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let [byte] = bytes(input)?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(size);
        }
    }
    Err(Fault::Damaged)
}

struct Tee<'a, Copy> {
    input: &'a mut dyn Read,
    copy: Copy,
    left: u64,
}

impl<Copy: FnMut(&[u8]) -> io::Result<()>> Read for Tee<'_, Copy> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.left = self.left.checked_sub(length as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        (self.copy)(&buffer[..length]).map(|()| length)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// A pack of deltas that each say that they make 128 bytes.
    fn deltas(count: u8) -> Vec<u8> {
        let mut deflater =
            flate2::write::ZlibEncoder::new(vec![ID_DELTA << 4 | 3], flate2::Compression::fast());
        deflater.get_mut().extend([0; 20]);
        deflater.write_all(&[0, 0x80, 1]).unwrap();
        [
            b"PACK\0\0\0\x02\0\0\0",
            &[count][..],
            &deflater.finish().unwrap().repeat(count.into()),
            &[0; 20],
        ]
        .concat()
    }

    #[test]
    fn deltas_weigh_what_they_unpack_to() {
        let weigh = |pack: &[u8], limit| weigh(&mut &*pack, gix_hash::Kind::Sha1, limit);
        assert_eq!(weigh(&deltas(4), 131), Ok(()));
        assert_eq!(
            [weigh(&deltas(5), 131), weigh(&deltas(1), 127)],
            [Err(Fault::TooLarge), Err(Fault::TooLarge)]
        );
        let whole = deltas(2);
        assert!((0..whole.len()).all(|cut| weigh(&whole[..cut], 1000) == Err(Fault::Damaged)));
    }
}

//! Packs: weighing one as it streams to Git, writing one, and listing one.
//!
//! `index-pack` limits a pack's size as sent, but a few kilobytes of deltas can stand for terabytes. Each entry says what
//! it unpacks to, so such a pack is stopped before Git has done the work. Git still checks everything else.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;
use gix_object::Kind;
use gix_pack::data::entry::Header;
use gix_pack::data::{Entry, Version, header};

use crate::error::{Error, Result};
use crate::names::Id;

const MAX_OBJECTS: u32 = 2_000_000;

/// What is wrong with a pack, or with a binary patch, which is made of the same parts.
#[derive(Debug, PartialEq)]
pub enum PackFault {
    Damaged,
    TooLarge,
}

impl From<io::Error> for PackFault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::FileTooLarge { Self::TooLarge } else { Self::Damaged }
    }
}

/// Copies one pack to `output`. `limit` is for the pack as sent and for each object; together they may unpack to four
/// times that.
pub fn forward(
    input: &mut dyn Read,
    output: &mut dyn Write,
    hash: gix_hash::Kind,
    limit: u64,
) -> Result<(), PackFault> {
    weigh(&mut BufReader::with_capacity(64 * 1024, Tee { input, output, left: limit }), hash, limit)
}

pub fn weigh(pack: &mut impl BufRead, hash: gix_hash::Kind, limit: u64) -> Result<(), PackFault> {
    let (_, count) = header::decode(&bytes(pack)?).map_err(|_| PackFault::Damaged)?;
    if count > MAX_OBJECTS {
        return Err(PackFault::TooLarge);
    }
    let mut budget = limit.saturating_mul(4);
    let mut spend = |size: u64| {
        if size > limit || size > budget {
            return Err(PackFault::TooLarge);
        }
        budget -= size;
        Ok(())
    };
    for _ in 0..count {
        let entry = Entry::from_read(pack, 0, hash.len_in_bytes())?;
        spend(entry.decompressed_size)?;
        let mut content = ZlibDecoder::new(&mut *pack).take(entry.decompressed_size + 1);
        if entry.header.is_delta() {
            read_size(&mut content)?;
            spend(read_size(&mut content)?)?;
        }
        io::copy(&mut content, &mut io::sink())?;
        if content.limit() != 1 {
            return Err(PackFault::Damaged);
        }
    }
    skip(pack, hash.len_in_bytes() as u64)
}

/// A pack of whole objects.
pub fn write<'a>(
    objects: impl ExactSizeIterator<Item = (Kind, &'a [u8])>,
    hash: gix_hash::Kind,
) -> Result<Vec<u8>> {
    let mut pack = header::encode(Version::V2, objects.len() as u32).to_vec();
    let mut deflater = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    for (kind, data) in objects {
        let header = match kind {
            Kind::Commit => Header::Commit,
            Kind::Tree => Header::Tree,
            Kind::Blob => Header::Blob,
            Kind::Tag => Header::Tag,
        };
        header.write_to(data.len() as u64, &mut pack)?;
        deflater.write_all(data)?;
        pack.append(&mut deflater.reset(Vec::new())?);
    }
    let mut hasher = gix_hash::hasher(hash);
    hasher.update(&pack);
    pack.extend(hasher.try_finalize().map_err(|_| Error::Collision)?.as_slice());
    Ok(pack)
}

/// The objects in a `.pack` file, as its index lists them.
pub fn ids_in_pack(pack: &Path, hash: gix_hash::Kind) -> Result<Vec<Id>> {
    let index =
        gix_pack::index::File::at(pack.with_extension("idx"), hash).map_err(Error::unreadable)?;
    Ok(index.iter().map(|entry| Id(entry.oid)).collect())
}

fn bytes<const COUNT: usize>(input: &mut impl Read) -> io::Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn skip(input: &mut impl Read, count: u64) -> Result<(), PackFault> {
    if io::copy(&mut input.take(count), &mut io::sink())? == count {
        Ok(())
    } else {
        Err(PackFault::Damaged)
    }
}

/// A size at the start of a delta: seven bits a byte, the lowest first.
pub fn read_size(input: &mut impl Read) -> Result<u64, PackFault> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let [byte] = bytes(input)?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(size);
        }
    }
    Err(PackFault::Damaged)
}

struct Tee<'a> {
    input: &'a mut dyn Read,
    output: &'a mut dyn Write,
    left: u64,
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.left = self.left.checked_sub(length as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.output.write_all(&buffer[..length]).map(|()| length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pack of deltas that each say that they make 128 bytes.
    fn deltas(count: u8) -> Vec<u8> {
        const ID_DELTA: u8 = 7;
        let mut deflater = ZlibEncoder::new(vec![ID_DELTA << 4 | 3], flate2::Compression::fast());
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
            [Err(PackFault::TooLarge), Err(PackFault::TooLarge)]
        );
        let whole = deltas(2);
        assert!((0..whole.len()).all(|cut| weigh(&whole[..cut], 1000) == Err(PackFault::Damaged)));
    }
}

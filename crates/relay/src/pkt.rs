//! Git's pkt-line framing: four hex digits of length, then the payload. `0000` ends a section.

use std::io::{self, Read};

pub const FLUSH: &[u8] = b"0000";
const LONGEST_PAYLOAD: usize = 65_515;

pub fn line(payload: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("{:04x}", payload.as_ref().len() + 4).as_bytes(), payload.as_ref()].concat()
}

/// `data` on one channel of a side band, in as many lines as it takes.
pub fn band(channel: u8, data: &[u8]) -> Vec<u8> {
    data.chunks(LONGEST_PAYLOAD - 1).flat_map(|chunk| line([&[channel], chunk].concat())).collect()
}

/// The next payload, or `None` at the end of a section.
pub fn read(input: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
    let (mut digits, mut length) = ([0; 4], [0; 2]);
    input.read_exact(&mut digits)?;
    hex::decode_to_slice(digits, &mut length).map_err(|_| io::ErrorKind::InvalidData)?;
    match usize::from(u16::from_be_bytes(length)) {
        0 => Ok(None),
        1..4 => Err(io::ErrorKind::InvalidData.into()),
        length => {
            let mut payload = vec![0; length - 4];
            input.read_exact(&mut payload).map(|()| Some(payload))
        }
    }
}

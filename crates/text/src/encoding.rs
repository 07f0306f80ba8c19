//! Byte order marks, which Windows editors and PowerShell put at the start of what they save.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// Removes a leading byte order mark, and turns what it marks as UTF-16 into UTF-8.
///
/// All other bytes stay as they are, valid UTF-8 or not, because a patch may carry files in any encoding.
pub fn decode_marked(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark_length)) if encoding == UTF_8 => bytes[mark_length..].into(),
        Some((utf16, _)) => utf16.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_marked_form_gives_the_same_utf8() {
        for marked in [&b"\xef\xbb\xbfa\xc3\xa9"[..], b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
            assert_eq!(decode_marked(marked), "aé".as_bytes(), "{marked:x?}");
        }
    }

    #[test]
    fn unmarked_bytes_are_untouched() {
        for bytes in [&b""[..], b"caf\xe9", b"a\0b\0", b"\xef\xbb", b"a\xef\xbb\xbf"] {
            assert_eq!(decode_marked(bytes), bytes);
        }
    }

    #[test]
    fn latin1_after_a_utf8_mark_is_untouched() {
        assert_eq!(decode_marked(b"\xef\xbb\xbfcaf\xe9"), &b"caf\xe9"[..]);
    }
}

//! XML as a stream of names and text.

use quick_xml::escape::{resolve_xml_entity, unescape_with};
use quick_xml::events::{BytesStart, Event};

pub(crate) enum Piece<'a> {
    /// An element's name without its prefix, and its start tag.
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

/// Calls `visit` with each piece. Unless `is_strict`, tags need not match and `&` may stand alone.
pub(crate) fn walk(
    xml: &str,
    is_strict: bool,
    mut visit: impl FnMut(Piece<'_>),
) -> Result<(), String> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(xml), 0i64);
    let config = reader.config_mut();
    (config.expand_empty_elements, config.check_end_names) = (true, is_strict);
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (!is_strict, !is_strict);
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(tag) => {
                depth += 1;
                visit(Piece::Open(tag.local_name().as_ref(), &tag));
            }
            Event::End(tag) => {
                depth -= 1;
                visit(Piece::Close(tag.local_name().as_ref()));
            }
            Event::Text(text) => visit(Piece::Text(&text.xml10_content())),
            Event::CData(text) => visit(Piece::Text(&text.xml10_content())),
            Event::GeneralRef(name) => {
                visit(Piece::Text(&unescaped(&format!("&{};", name.xml10_content()))))
            }
            Event::Eof if is_strict && depth != 0 => return Err("it ends inside an element".into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub(crate) fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    tag.try_get_attribute(name)
        .ok()
        .flatten()
        .map(|found| unescaped(&found.value))
        .unwrap_or_default()
}

/// The text with its entities resolved. An `&` that starts none stays.
pub(crate) fn unescaped(text: &str) -> String {
    let (mut result, mut pieces) = (String::new(), text.split('&'));
    result.extend(pieces.next());
    for piece in pieces {
        let known = piece.split_once(';').and_then(|(name, rest)| {
            let resolve = |name: &str| resolve_xml_entity(name).or((name == "nbsp").then_some(" "));
            Some((unescape_with(&format!("&{name};"), resolve).ok()?.into_owned(), rest))
        });
        match known {
            Some((resolved, rest)) => result.extend([&resolved, rest]),
            None => result.extend(["&", piece]),
        }
    }
    result
}

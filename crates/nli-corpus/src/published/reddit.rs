//! Reddit-L2: raw posts in either line format, and chunks of 100 sentences.

use nli_core::{Place, Result};

use super::{Reading, document};
use crate::files::{File, Files};
use crate::languages::of_country;

/// The countries of the 23-language task.
const COUNTRIES: &str = "Australia Ireland NewZealand UK US Austria Germany Mexico Spain Bulgaria Croatia Czech Estonia \
    Finland France Greece Hungary Italy Lithuania Netherlands Norway Poland Portugal Romania Russia Serbia Slovenia Sweden Turkey";
const BOILERPLATE: [&str; 2] = [
    "I am a bot , and this action was performed automatically",
    "I am a bot, and this action was performed automatically",
];

/// The country in a name such as `reddit.Austria.tok.clean.csv`.
fn country(name: &str) -> Option<&str> {
    Some(name.strip_prefix("reddit.")?.split_once('.')?)
        .filter(|(_, rest)| rest.contains("tok"))
        .map(|(country, _)| country)
}

fn in_downsampled_tree(file: &File) -> bool {
    file.name().starts_with("chunk")
        && file
            .folders()
            .any(|folder| folder == "reddit_downsampled" || folder.ends_with("europe_data"))
}

pub(super) fn is_it(files: &Files) -> bool {
    files.all.iter().any(|file| {
        country(file.name()).or(file.folders().nth(1).and_then(country)).is_some()
            || in_downsampled_tree(file)
    })
}

/// What all the texts of one file share.
struct Origin<'a> {
    country: &'a str,
    l1: String,
    split: &'a str,
}

impl Origin<'_> {
    fn push(
        &self,
        reading: &mut Reading<'_, '_>,
        text: &str,
        place: Place,
        own: [(&str, &str); 2],
    ) -> Result<()> {
        let shared = [("l1", &*self.l1), ("country", self.country), ("split", self.split)];
        reading.push(document(cleaned(text), place, &[&own[..], &shared].concat()))
    }
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    reading.nationalities("Reddit-L2", "self-declared country");
    let files = reading.files;
    let is_chunk = |file: &File| {
        country(file.name()).is_none()
            && (file.folders().nth(1).and_then(country).is_some()
                || file.name().starts_with("chunk"))
    };
    let has_chunks = files.all.iter().any(is_chunk);
    for file in files.all.iter().filter(|file| is_chunk(file) || country(file.name()).is_some()) {
        if has_chunks && !is_chunk(file) {
            reading.sink.skip("are files of posts, which the chunks repeat", &file.place());
            continue;
        }
        let named =
            if has_chunks { file.folders().nth(1).unwrap_or_default() } else { file.name() };
        let l1 = match country(named) {
            Some(country) if COUNTRIES.split_whitespace().any(|own| own == country) => {
                of_country(country).unwrap_or(country).to_owned()
            }
            Some(country) => {
                reading.sink.skip(
                    &format!("are files from {country}, which is unmapped in the 23-language task"),
                    &file.place(),
                );
                continue;
            }
            None => reading.language(named),
        };
        let splits = [("europe_data", "europe"), ("non_europe_data", "non-europe")];
        let split = file
            .folders()
            .find_map(|folder| splits.iter().find(|(name, _)| *name == folder))
            .map_or("", |(_, split)| split);
        let origin = Origin { country: country(named).unwrap_or_default(), l1, split };
        if !has_chunks {
            read_posts(reading, file, &origin)?;
        } else if let Some(text) = reading.text(file) {
            let user = file.folders().next().unwrap_or_default();
            origin.push(
                reading,
                text.trim(),
                file.place(),
                [("author", user), ("id", &file.names.join("/"))],
            )?;
        }
    }
    Ok(())
}

/// The user, the subreddit and the text, if a post starts on this line.
fn post(line: &str) -> Option<[&str; 3]> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c))
    };
    let bracketed = || {
        let (user, rest) = line.strip_prefix('[')?.split_once(']')?;
        let (subreddit, text) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
        Some([user.trim(), subreddit.trim(), text])
    };
    let parted = || {
        let (user, (subreddit, text)) =
            line.split_once(',').and_then(|(user, rest)| Some((user, rest.split_once(',')?)))?;
        Some([user.trim_matches('"'), subreddit.trim_matches('"'), text])
            .filter(|[user, subreddit, _]| is_name(user) && is_name(subreddit))
    };
    bracketed().or_else(parted)
}

/// The text inside a whole quoted cell, or else the text as it is: files may or may not quote.
fn unquoted(text: &str) -> String {
    let inside = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside
        .filter(|inside| !inside.replace("\"\"", "").contains('"'))
        .map_or_else(|| text.to_owned(), |inside| inside.replace("\"\"", "\""))
}

fn read_posts(reading: &mut Reading<'_, '_>, file: &File, origin: &Origin<'_>) -> Result<()> {
    let finish = |reading: &mut Reading<'_, '_>,
                  (place, [user, subreddit, text]): (Place, [String; 3])| {
        if user == "[deleted]"
            || user == "AutoModerator"
            || BOILERPLATE.iter().any(|line| text.contains(line))
        {
            reading.sink.skip("are by bots or deleted users", &place);
            return Ok(());
        }
        origin.push(
            reading,
            unquoted(text.trim()).trim(),
            place,
            [("author", &user), ("topic", &subreddit)],
        )
    };
    reading.stream(file, |reading, stream| {
        let mut open: Option<(Place, [String; 3])> = None;
        while let Some((place, line)) = stream.next_line()? {
            match (post(&line), &mut open) {
                (Some([user, _, text]), _)
                    if user == "user" && text.trim().trim_matches('"') == "post" => {}
                (Some(cells), _) => open
                    .replace((place, cells.map(String::from)))
                    .map_or(Ok(()), |last| finish(reading, last))?,
                (None, Some((_, [.., text])))
                    if text.starts_with('"')
                        && unquoted(text.trim_end()).starts_with('"')
                        && text.len() < crate::limits::TEXT_BYTES =>
                {
                    text.extend(["\n", &line])
                }
                (None, _) if line.trim().is_empty() => {}
                (None, _) => reading.sink.skip("are lines with no user and subreddit", &place),
            }
        }
        open.map_or(Ok(()), |last| finish(reading, last))
    })
}

/// The text without the escapes that the corpus's own processing left in it.
fn cleaned(text: &str) -> String {
    if !text.contains(['&', '\\']) {
        return text.to_owned();
    }
    let joined =
        ["gt", "lt", "amp", "nbsp"].iter().fold(text.replace("\\n", "\n"), |text, name| {
            text.replace(&format!("& {name} ;"), &format!("&{name};"))
        });
    let (joined, mut units) = (crate::xml::unescaped(&joined), Vec::new());
    for (turn, piece) in joined.split("\\u").enumerate() {
        let code = piece
            .get(..4)
            .and_then(|digits| u16::from_str_radix(digits, 16).ok())
            .filter(|&code| turn > 0 && code > 0);
        units.extend(code);
        units.extend(if turn > 0 && code.is_none() { "\\u" } else { "" }.encode_utf16());
        units.extend(piece[if code.is_some() { 4 } else { 0 }..].encode_utf16());
    }
    String::from_utf16_lossy(&units)
}

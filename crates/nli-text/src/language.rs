use crate::Text;

/// More than this adds time and no certainty.
const SAMPLE_BYTES: usize = 6000;
const SAMPLE_TEXTS: usize = 20;

/// The language that a text is written in, as opposed to its writer's first language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(isolang::Language);

impl Language {
    /// The language with this ISO 639-1 or 639-3 code, or this English name.
    pub fn from_code(code: &str) -> Option<Self> {
        use isolang::Language as Iso;
        let lower = code.to_lowercase();
        let wanted = lower.clone();
        let named = || Iso::match_names(move |name| name.eq_ignore_ascii_case(&wanted)).next();
        Iso::from_639_1(&lower).or_else(|| Iso::from_639_3(&lower)).or_else(named).map(Self)
    }

    /// The language of a sample of the texts, if it is clear.
    pub fn of_texts(texts: &[&Text]) -> Option<Self> {
        let found = whatlang::detect(&sample(texts)).filter(whatlang::Info::is_reliable)?;
        Self::from_code(found.lang().code())
    }

    /// The two-letter code, or the three-letter one where there is none.
    pub fn code(self) -> &'static str {
        self.0.to_639_1().unwrap_or(self.0.to_639_3())
    }

    /// The English name.
    pub fn name(self) -> &'static str {
        self.0.to_name()
    }
}

/// The name of the script that a sample of the texts is mostly in, such as `Latin`.
pub fn script_of(texts: &[&Text]) -> Option<String> {
    use whatlang::Script::{Hiragana, Katakana, Mandarin};
    Some(match whatlang::detect_script(&sample(texts))? {
        // Japanese mixes all three, in shares that vary from text to text.
        Hiragana | Katakana | Mandarin => "Han or kana".to_owned(),
        script => script.name().to_owned(),
    })
}

/// The starts of evenly spaced texts.
fn sample(texts: &[&Text]) -> String {
    let picked = texts.iter().step_by(texts.len().div_ceil(SAMPLE_TEXTS).max(1));
    let each = SAMPLE_BYTES / picked.len().max(1);
    let starts = picked.map(|text| &text.as_str()[..text.as_str().floor_char_boundary(each)]);
    starts.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_is_known_by_its_text_codes_and_name() {
        let text = Text::new("Ich habe gestern einen langen Brief an meine Schwester geschrieben.");
        let german = Language::of_texts(&[&text]).unwrap();
        assert_eq!((german.code(), german.name()), ("de", "German"));
        assert!(["DE", "deu", "german"].iter().all(|c| Language::from_code(c) == Some(german)));
        assert_eq!(script_of(&[&Text::new("Добрый день")]).unwrap(), "Cyrillic");
        assert_eq!(Language::of_texts(&[]), None);
    }
}

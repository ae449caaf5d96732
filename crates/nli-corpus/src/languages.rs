//! One English name for each language, so that any two corpora line up.

use nli_text::Language;

use crate::columns::bare;

/// A language, and the other names and codes that corpora give it.
const ALIASES: [(&str, &str); 14] = [
    ("Bengali", "bangla"),
    ("Chinese", "chi zho cmn mandarin chinesemandarin mandarinchinese chinesecantonese"),
    ("Czech", "cze"),
    ("Dutch", "dut"),
    ("Finnish", "finish"),
    ("French", "fre"),
    ("German", "ger"),
    ("Greek", "gre ell el greek"),
    ("Cantonese", "cantonese yue"),
    ("Malay", "malay ms msa"),
    ("Mongolian", "mongol"),
    ("Persian", "farsi per"),
    ("Punjabi", "punjabi pa pan"),
    ("Romanian", "rum"),
];

/// A language, and the countries that are usually taken for it, each as its code and its names.
const COUNTRIES: [(&str, &str); 30] = [
    (
        "Arabic",
        "sa:saudiarabia ae:unitedarabemirates eg:egypt kw:kuwait qa:qatar om:oman jo:jordan",
    ),
    ("Bulgarian", "bg:bulgaria"),
    ("Chinese", "cn:china tw:taiwan"),
    ("Croatian", "hr:croatia"),
    ("Czech", "cz:czechia:czechrepublic"),
    ("Dutch", "nl:netherlands"),
    ("English", "au:australia ie:ireland nz:newzealand gb:uk:unitedkingdom us:us:usa:unitedstates"),
    ("Estonian", "ee:estonia"),
    ("Finnish", "fi:finland"),
    ("French", "fr:france"),
    ("German", "de:germany at:austria"),
    ("Greek", "gr:greece"),
    ("Hungarian", "hu:hungary"),
    ("Indonesian", "id:indonesia"),
    ("Italian", "it:italy"),
    ("Japanese", "jp:japan"),
    ("Korean", "kr:korea:southkorea"),
    ("Lithuanian", "lt:lithuania"),
    ("Norwegian", "no:norway"),
    ("Polish", "pl:poland"),
    ("Portuguese", "br:brazil pt:portugal"),
    ("Romanian", "ro:romania"),
    ("Russian", "ru:russia"),
    ("Serbian", "rs:serbia"),
    ("Slovenian", "si:slovenia"),
    (
        "Spanish",
        "es:spain mx:mexico co:colombia cl:chile ar:argentina pe:peru ve:venezuela ec:ecuador",
    ),
    ("Swedish", "se:sweden"),
    ("Thai", "th:thailand"),
    ("Turkish", "tr:turkey"),
    ("Vietnamese", "vn:vietnam"),
];

/// The English name of the language with this name or ISO 639 code: `GER`, `DEU` and `german` are `German`.
pub fn language_name(label: &str) -> Option<&'static str> {
    let label = bare(label);
    let aliased =
        ALIASES.iter().find(|(_, aliases)| aliases.split(' ').any(|alias| alias == label));
    let common =
        || COUNTRIES.iter().map(|(name, _)| *name).find(|name| name.eq_ignore_ascii_case(&label));
    aliased
        .map(|(name, _)| *name)
        .or_else(common)
        .or_else(|| Language::from_code(&label).map(Language::name))
}

fn country(is_it: impl Fn(&str, &str) -> bool) -> Option<&'static str> {
    let has = |countries: &str| {
        countries
            .split(' ')
            .filter_map(|country| country.split_once(':'))
            .any(|(code, names)| is_it(code, names))
    };
    COUNTRIES.iter().find(|(_, countries)| has(countries)).map(|(language, _)| *language)
}

/// The language that is usually taken for a country, by the country's English name.
pub(crate) fn of_country(name: &str) -> Option<&'static str> {
    let name = bare(name);
    country(|_, names| names.split(':').any(|own| own == name))
}

/// The same, by the country's two-letter code.
pub(crate) fn of_country_code(code: &str) -> Option<&'static str> {
    country(|own, _| own.eq_ignore_ascii_case(code.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_names_and_countries_meet_in_one_name() {
        assert_eq!(
            [
                language_name("GER"),
                language_name("DEU"),
                language_name("german"),
                of_country_code("de"),
                of_country("Austria")
            ],
            [Some("German"); 5]
        );
        assert_eq!(
            ["TEL", "HIN", "ARA", "Chinese(Mandarin)", "ZHO"]
                .map(|code| language_name(code).unwrap()),
            ["Telugu", "Hindi", "Arabic", "Chinese", "Chinese"]
        );
        assert_eq!(
            (of_country_code("sa"), of_country_code("ar"), language_name("Other")),
            (Some("Arabic"), Some("Spanish"), None)
        );
    }
}

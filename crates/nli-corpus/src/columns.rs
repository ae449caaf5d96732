//! Which column holds which field.

use nli_core::{Error, Result};

use crate::sheet::Header;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Text,
    Label,
    Author,
    Id,
    /// The name of a file that holds the text.
    File,
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Text, Self::Label, Self::Author, Self::Id, Self::File];

    /// The field's own name, then the other names that people give it.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Text => &["text", "essay", "essaytext", "content", "body", "response"],
            Self::Label => &["l1", "label", "nativelanguage", "firstlanguage", "mothertongue"],
            Self::Author => &[
                "author",
                "authorid",
                "writer",
                "writerid",
                "student",
                "studentid",
                "learner",
                "learnerid",
                "speaker",
                "speakerid",
                "user",
                "userid",
                "username",
                "participant",
                "participantid",
            ],
            Self::Id => &["id", "essayid", "textid", "docid", "documentid"],
            Self::File => &["file", "filename", "path", "filepath", "textfile", "essayfile"],
        }
    }

    pub fn field(self) -> &'static str {
        self.names()[0]
    }

    pub fn flag(self) -> &'static str {
        ["--text-column", "--label-column", "--author-column", "--id-column", "--file-column"]
            [self as usize]
    }
}

/// The column names that the user chose.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns([Option<String>; 5]);

impl Columns {
    pub fn choose(&mut self, role: Role, name: String) {
        self.0[role as usize] = Some(name);
    }

    pub fn chosen(&self, role: Role) -> Option<&str> {
        self.0[role as usize].as_deref()
    }

    /// How many of the roles a row of names would fill.
    pub fn recognised(&self, names: &[String]) -> usize {
        Role::ALL.iter().filter(|&&role| self.has(role, names)).count()
    }

    pub fn has(&self, role: Role, names: &[String]) -> bool {
        !self.candidates(role, names).is_empty()
    }

    /// Whether a column was chosen for a role, or has one of the role's usual names.
    pub fn may_hold(&self, role: Role, name: &str) -> bool {
        let name = bare(name);
        self.chosen(role).is_some_and(|chosen| bare(chosen) == name)
            || role.names().contains(&&*name)
    }

    /// The column of a role. Several candidates are an error.
    pub fn find(&self, role: Role, header: &Header) -> Result<Option<usize>> {
        match self.candidates(role, &header.names)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] => {
                let (first, second) = (&header.names[first], &header.names[second]);
                let step = match first == second {
                    true => "rename one".to_owned(),
                    false => format!("choose one with {}", role.flag()),
                };
                let field = role.field();
                let problem =
                    format!("both {first:?} and {second:?} could hold the {field}; {step}");
                Err(Error::input(header.place.clone(), problem))
            }
        }
    }

    /// The error for a role that has no column.
    pub fn missing(&self, role: Role, header: &Header) -> Error {
        let wanted = self.chosen(role).unwrap_or(role.field());
        let shown = header.names.iter().take(12).map(|name| format!("{:?}", shorten(name)));
        let (shown, flag) = (shown.collect::<Vec<_>>().join(", "), role.flag());
        let problem = format!(
            "no column is named {wanted:?}; name the right one with {flag} (found {shown})"
        );
        Error::input(header.place.clone(), problem)
    }

    fn candidates(&self, role: Role, names: &[String]) -> Vec<usize> {
        let matching = |accept: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..names.len()).filter(|&at| accept(&names[at])).collect()
        };
        let first_of = |best: Vec<usize>, next: &dyn Fn(&str) -> bool| {
            if best.is_empty() { matching(next) } else { best }
        };
        if let Some(chosen) = self.chosen(role) {
            return first_of(matching(&|name| name == chosen), &|name| bare(name) == bare(chosen));
        }
        let free = |name: &str| !self.0.iter().flatten().any(|chosen| bare(chosen) == bare(name));
        let own = matching(&|name| bare(name) == role.field() && free(name));
        first_of(own, &|name| role.names().contains(&bare(name).as_str()) && free(name))
    }
}

/// A name without case, spaces or punctuation.
pub(crate) fn bare(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The start of a value, for a message.
pub(crate) fn shorten(value: &str) -> String {
    match value.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &value[..end]),
        None => value.to_owned(),
    }
}

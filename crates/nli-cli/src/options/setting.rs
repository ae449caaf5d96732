use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

/// `KIND.KEY=VALUE`, where the value is TOML or else a plain string.
#[derive(Clone, Debug)]
pub struct Setting {
    pub kind: String,
    pub key: String,
    pub value: Value,
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('=')
            .and_then(|(name, value)| Some((name.split_once('.')?, value.trim())));
        let ((kind, key), value) = parts.ok_or("write it as KIND.KEY=VALUE, such as svm.c=10")?;
        let parsed = toml::de::ValueDeserializer::parse(value).and_then(Value::deserialize);
        Ok(Self {
            kind: kind.trim().into(),
            key: key.trim().into(),
            value: parsed.unwrap_or_else(|_| value.into()),
        })
    }
}

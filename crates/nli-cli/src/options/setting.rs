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

fn value(text: &str) -> Value {
    toml::de::ValueDeserializer::parse(text.trim())
        .and_then(Value::deserialize)
        .unwrap_or_else(|_| text.trim().into())
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('=').and_then(|(name, value)| Some((name.split_once('.')?, value)));
        let ((kind, key), written) = parts.ok_or("write it as KIND.KEY=VALUE, such as svm.c=10")?;
        Ok(Self { kind: kind.trim().into(), key: key.trim().into(), value: value(written) })
    }
}

/// `KIND.KEY=VALUE,VALUE`, or with the values as a TOML array.
#[derive(Clone, Debug)]
pub struct Axis(pub Setting, pub Vec<Value>);

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let setting: Setting = text.parse()?;
        let values = match &setting.value {
            Value::Array(values) => values.clone(),
            Value::String(list) => list.split(',').map(value).collect(),
            only => vec![only.clone()],
        };
        Ok(Self(setting, values))
    }
}

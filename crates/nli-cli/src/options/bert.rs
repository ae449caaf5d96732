use serde_json::{Value, json};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "BERT")]
pub struct DeviceOptions {
    /// Where BERT runs: auto, cpu, cuda or cuda:N [default: auto, a GPU if there is one]
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<String>,
    /// The numbers in its products [default: auto, bf16 where the device has instructions for it]
    #[arg(long, value_parser = ["auto", "f32", "bf16"])]
    pub precision: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "BERT")]
pub struct BertOptions {
    /// A folder, or a model on the Hugging Face hub [default: google-bert/bert-base-uncased]
    #[arg(long, value_name = "NAME|FOLDER")]
    checkpoint: Option<String>,
    /// The passes over the training texts [default: 5]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The highest learning rate [default: 3e-5]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    learning_rate: Option<f64>,
    /// The windows of text in each update [default: 16]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    #[command(flatten)]
    device: DeviceOptions,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate: &f64| *rate > 0.0 && rate.is_finite())
        .ok_or("give a number above 0, such as 3e-5")
}

/// A flag that was given: a recipe's key, its value, and the kinds of tables that have the key.
pub struct Override {
    pub key: &'static str,
    pub value: Value,
    pub kinds: &'static [&'static str],
}

impl BertOptions {
    pub fn overrides(&self) -> impl Iterator<Item = Override> {
        let kinds = &["bert", "bert-embeddings", "word-pieces"];
        let all: [(_, _, &[_]); 6] = [
            ("checkpoint", json!(self.checkpoint), kinds),
            ("epochs", json!(self.epochs), &kinds[..1]),
            ("learning_rate", json!(self.learning_rate), &kinds[..1]),
            ("batch_size", json!(self.batch_size), &kinds[..1]),
            ("device", json!(self.device.device), &kinds[..2]),
            ("precision", json!(self.device.precision), &kinds[..2]),
        ];
        all.into_iter()
            .filter(|(_, value, _)| !value.is_null())
            .map(|(key, value, kinds)| Override { key, value, kinds })
    }
}

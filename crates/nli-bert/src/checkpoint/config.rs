use serde::{Deserialize, Serialize};

/// Far above any published BERT, so that a damaged file cannot ask for absurd tensors.
const LARGEST_SIZE: i64 = 1 << 22;
const MOST_LAYERS: i64 = 1000;

/// A checkpoint's `config.json`. The defaults are those of BERT-base, as in Transformers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    pub model_type: String,
    pub vocab_size: i64,
    pub hidden_size: i64,
    pub num_hidden_layers: i64,
    pub num_attention_heads: i64,
    pub intermediate_size: i64,
    pub max_position_embeddings: i64,
    pub type_vocab_size: i64,
    pub hidden_act: String,
    pub position_embedding_type: String,
    pub is_decoder: bool,
    pub hidden_dropout_prob: f64,
    pub attention_probs_dropout_prob: f64,
    pub layer_norm_eps: f64,
    pub initializer_range: f64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            model_type: "bert".into(),
            vocab_size: 30522,
            hidden_size: 768,
            num_hidden_layers: 12,
            num_attention_heads: 12,
            intermediate_size: 3072,
            max_position_embeddings: 512,
            type_vocab_size: 2,
            hidden_act: "gelu".into(),
            position_embedding_type: "absolute".into(),
            is_decoder: false,
            hidden_dropout_prob: 0.1,
            attention_probs_dropout_prob: 0.1,
            layer_norm_eps: 1e-12,
            initializer_range: 0.02,
        }
    }
}

impl Config {
    /// Why this is no model that can be run, if so.
    pub fn objection(&self) -> Option<String> {
        let sizes = [
            self.vocab_size,
            self.hidden_size,
            self.num_attention_heads,
            self.intermediate_size,
            self.max_position_embeddings,
            self.type_vocab_size,
        ];
        let is_sound = sizes.iter().all(|size| (1..=LARGEST_SIZE).contains(size))
            && (1..=MOST_LAYERS).contains(&self.num_hidden_layers)
            && self.hidden_size % self.num_attention_heads == 0
            && [self.hidden_dropout_prob, self.attention_probs_dropout_prob]
                .iter()
                .all(|rate| (0.0..1.0).contains(rate));
        let unsupported = match () {
            () if self.model_type != "bert" => format!("the architecture {:?}", self.model_type),
            () if self.is_decoder => "a decoder".into(),
            () if self.position_embedding_type != "absolute" => {
                format!("the positions {:?}", self.position_embedding_type)
            }
            () if self.gelu().is_none() => format!("the activation {:?}", self.hidden_act),
            () => {
                return (!is_sound).then(|| {
                    "its sizes or dropout rates do not fit together; download it again".into()
                });
            }
        };
        Some(format!(
            "{unsupported} is not supported; choose a BERT, such as google-bert/bert-base-uncased"
        ))
    }

    /// What libtorch calls the approximation in its activation.
    pub fn gelu(&self) -> Option<&'static str> {
        match self.hidden_act.as_str() {
            "gelu" => Some("none"),
            "gelu_new" | "gelu_pytorch_tanh" => Some("tanh"),
            _ => None,
        }
    }
}

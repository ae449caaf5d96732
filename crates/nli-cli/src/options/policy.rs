use anyhow::{Result, ensure};
use nli::verdict::Policy;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Answers")]
pub struct PolicyOptions {
    /// Treat all first languages as equally likely beforehand
    #[arg(long)]
    balanced: bool,
    /// Also give the set of first languages that holds the true one at this rate, such as 0.9
    #[arg(long, value_name = "RATE", value_parser = rate)]
    coverage: Option<f64>,
}

fn rate(text: &str) -> Result<f64> {
    let rate = text.parse().unwrap_or(f64::NAN);
    ensure!(rate > 0.0 && rate < 1.0, "give a number between 0 and 1, such as 0.9");
    Ok(rate)
}

impl PolicyOptions {
    pub fn policy(&self) -> Policy {
        Policy::new().balanced(self.balanced).coverage(self.coverage)
    }
}

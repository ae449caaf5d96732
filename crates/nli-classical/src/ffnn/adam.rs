use multiversion::multiversion;

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// Weights with Adam's two moments.
pub(super) struct Parameters {
    pub values: Vec<f32>,
    first: Vec<f32>,
    second: Vec<f32>,
}

/// The settings of one step.
#[derive(Clone, Copy)]
pub(super) struct Step {
    rate: f32,
    /// The gradient of the penalty, for each unit of weight.
    pub penalty: f32,
}

impl Step {
    /// Steps count from 1.
    pub fn new(number: i32, learning_rate: f64, penalty: f32) -> Self {
        let correction =
            (1.0 - SECOND_DECAY.powi(number)).sqrt() / (1.0 - FIRST_DECAY.powi(number));
        Self { rate: learning_rate as f32 * correction, penalty }
    }
}

impl Parameters {
    pub fn new(values: Vec<f32>) -> Self {
        Self { first: vec![0.0; values.len()], second: vec![0.0; values.len()], values }
    }

    /// Updates the weights from `start` on, one for each gradient.
    #[inline]
    pub fn update(&mut self, start: usize, gradients: &[f32], step: Step) {
        let range = start..start + gradients.len();
        let (first, second) = (&mut self.first[range.clone()], &mut self.second[range.clone()]);
        update(&mut self.values[range], first, second, gradients, step);
    }
}

/// The penalty drives unused weights towards 0, where subnormal numbers are many times slower.
#[inline(always)]
fn flushed(value: f32, below: f32) -> f32 {
    if value.abs() < below { 0.0 } else { value }
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2+fma"))]
fn update(
    values: &mut [f32],
    first: &mut [f32],
    second: &mut [f32],
    gradients: &[f32],
    step: Step,
) {
    for (((value, first), second), gradient) in
        values.iter_mut().zip(first).zip(second).zip(gradients)
    {
        let gradient = flushed(gradient + step.penalty * *value, 1e-16);
        *first = flushed(FIRST_DECAY * *first + (1.0 - FIRST_DECAY) * gradient, 1e-20);
        *second = (SECOND_DECAY * *second + (1.0 - SECOND_DECAY) * gradient * gradient).max(1e-30);
        *value = flushed(*value - step.rate * *first / (second.sqrt() + EPSILON), 1e-12);
    }
}

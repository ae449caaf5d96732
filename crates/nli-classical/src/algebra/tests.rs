use nli_core::{Context, Matrix, MatrixBuilder};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

/// Early columns are frequent and late ones rare, as words are.
fn zipfian(height: usize, width: usize, random: &mut ChaCha8Rng) -> Matrix {
    let mut builder = MatrixBuilder::new(width);
    for _ in 0..height {
        let draw = |_| (width as f64).powf(random.random()) as u32 - 1;
        for column in std::collections::BTreeSet::from_iter((0..60).map(draw)) {
            builder.push(column, random.random_range(-1.0..1.0));
        }
        builder.end_row();
    }
    builder.finish().unwrap()
}

fn dot(matrix: &Matrix, a: usize, b: usize) -> f32 {
    let other = matrix.row(b);
    let value =
        |column: usize| other.columns.binary_search(&(column as u32)).map(|at| other.values[at]);
    matrix.row(a).iter().map(|(column, x)| x * value(column).unwrap_or(0.0)).sum()
}

fn close(a: &[f32], b: &[f32]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-3)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn sparse_products_equal_the_naive_ones(
        (height, width, classes, seed) in (1..40usize, 1..50_000usize, 1..140usize, any::<u64>()),
    ) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let matrix = zipfian(height, width, random);
        let factors: Vec<f32> = (0..height * classes).map(|_| random.random()).collect();
        let (mut weights, mut sums) = (vec![0.0; width * classes], vec![0.0; height * classes]);
        let entries = || (0..height).flat_map(|row| matrix.row(row).iter().map(move |e| (row, e)));
        for ((row, (column, x)), class) in entries().flat_map(|e| (0..classes).map(move |c| (e, c))) {
            weights[column * classes + class] += x * factors[row * classes + class];
        }
        for ((row, (column, x)), class) in entries().flat_map(|e| (0..classes).map(move |c| (e, c))) {
            sums[row * classes + class] += x * weights[column * classes + class];
        }
        prop_assert!(close(&transposed_product(&matrix, &factors, classes), &weights));
        prop_assert!(close(&product(&matrix, &weights, classes), &sums));
    }

    #[test]
    fn the_gram_matrix_and_its_inverse_equal_the_naive_ones(
        (size, width, seed) in (1..450usize, 1..2_000_000usize, any::<u64>()),
    ) {
        let matrix = zipfian(size, width, &mut ChaCha8Rng::seed_from_u64(seed));
        let mut gram = Gram::new(&matrix, &Context::new()).unwrap();
        gram.mirror();
        let naive: Vec<f32> = (0..size * size).map(|at| dot(&matrix, at / size, at % size)).collect();
        prop_assert!(close(&gram.values, &naive));

        gram.diagonal().for_each(|value| *value += 1.0);
        let (original, mut identity) = (gram.values.clone(), vec![0.0; size * size]);
        identity.iter_mut().step_by(size + 1).for_each(|value| *value = 1.0);
        let cholesky = Cholesky::new(gram, &Context::new()).unwrap().unwrap();
        let (mut inverse, mut undone) = (identity.clone(), vec![0.0; size * size]);
        cholesky.solve(rows_of_mut(&mut inverse, size));
        add_product(rows_of_mut(&mut undone, size), rows_of(&original, size), rows_of(&inverse, size), 1.0);
        prop_assert!(close(&undone, &identity));
        let middle = cholesky.inverse_columns(size / 2..size).col(0).squared_norm_l2();
        prop_assert!(close(&[middle], &[inverse[size / 2 * (size + 1)]]));
    }
}

//! Lets this package's own programs find libtorch when they start, and tells dependents where it is.

fn main() {
    println!("cargo::rerun-if-changed=crates/nli/build.rs");
    if let Ok(folder) = std::env::var("DEP_NLI_BERT_LIBTORCH") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
        println!("cargo::metadata=libtorch={folder}");
    }
}

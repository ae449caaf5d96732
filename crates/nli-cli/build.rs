//! Lets the binary find libtorch with no variable set.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(folder) = std::env::var("DEP_NLI_LIBTORCH") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}

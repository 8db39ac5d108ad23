//! The language server.

pub fn serve() -> std::process::ExitCode {
    eprintln!("this build has no language server");
    std::process::ExitCode::from(3)
}

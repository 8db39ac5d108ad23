//! Runs a back end's own program on the host, to see whether it works.

/// Either way, the text is what the command wrote to standard error.
pub(crate) fn succeeds(command: &mut std::process::Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    if output.status.success() { Ok(said) } else { Err(said) }
}

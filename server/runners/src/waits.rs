//! Tells the probes how long their run has only waited for a processor, which their time limits leave out.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

/// The channel's file `waited`. It holds milliseconds in a fixed number of digits, so a probe reads it in one call.
pub(crate) struct Waits {
    file: File,
    told: Duration,
}

impl Waits {
    pub fn create(channel: &Path) -> io::Result<Waits> {
        let waits = Waits { file: File::create_new(channel.join("waited"))?, told: Duration::ZERO };
        waits.write()?;
        Ok(waits)
    }

    pub fn tell(&mut self, waited: Duration) -> io::Result<()> {
        if waited == self.told {
            return Ok(());
        }
        self.told = waited;
        self.write()
    }

    fn write(&self) -> io::Result<()> {
        self.file.write_all_at(format!("{:015}", self.told.as_millis()).as_bytes(), 0)
    }
}

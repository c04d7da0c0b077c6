//! Reading the files that people write, and writing our own.

use std::fs::{DirBuilder, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::model::{Fault, Result};

pub const LARGEST_TEXT: u64 = 4 << 20;

pub fn read_text(path: &Path) -> Result<String> {
    File::open(path).map_err(Fault::invalid).and_then(text_of).map_err(|fault| fault.within(path.display()))
}

pub fn text_of(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(LARGEST_TEXT + 1).read_to_end(&mut bytes).map_err(Fault::invalid)?;
    if bytes.len() as u64 > LARGEST_TEXT {
        return Err(Fault::invalid(format!("larger than the limit of {} MiB", LARGEST_TEXT >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Fault::invalid("not UTF-8 text; save it as UTF-8")),
    }
}

/// The file appears whole or not at all, and only its owner can read it.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_private_with(path, |file| file.write_all(bytes))
}

pub fn write_private_with(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>,
) -> io::Result<()> {
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_private_dir(dir)?;
    let mut file = BufWriter::new(NamedTempFile::new_in(dir)?);
    write(&mut file)?;
    file.into_inner()?.persist(path)?;
    Ok(())
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Expands `~`, and takes a relative path from `base`.
pub fn resolve(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

//! `delcheck draw`: a picture of the model at a point of a story.

use std::path::PathBuf;

use super::flags::Common;
use super::point::{self, Where};
use super::{Console, Exit, Failure, edition, load};
use crate::check::Reasons;
use crate::check::figure::Crop;
use crate::check::visit::Visit;
use crate::render::picture;

#[derive(clap::Args)]
pub struct Args {
    /// The spec
    file: PathBuf,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Shade the worlds where this formula holds
    #[arg(long, value_name = "FORMULA")]
    shade: Option<String>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    at: Where,
}

pub fn run(args: &Args, console: &mut Console) -> Result<Exit, Failure> {
    let options = args.common.start(Reasons::None)?;
    let mut lowered = load::only_spec(console, &args.file, &args.common.settings)?;
    let shade = args.shade.as_ref().map(|it| point::formula(console, &mut lowered, "--shade", it)).transpose()?;
    let point = args.at.resolve(console, &mut lowered)?;
    let (spec, crop) = (&lowered.spec, Crop { shade, ..Crop::default() });
    let figure = Visit::new(spec, &point, &options).and_then(|mut visit| visit.model(&crop));
    let figure = figure.map_err(|stop| edition::stopped(console, spec, stop))?;
    let text = picture::model(spec, &figure, args.shade.as_deref()).svg();
    match &args.output {
        Some(path) => edition::replace(path, &text)?,
        None => console.print(&text),
    }
    Ok(Exit::Success)
}

//! `delcheck eval`: the value of one formula or expression.

use std::path::{Path, PathBuf};

use super::flags::Common;
use super::point::{self, Where};
use super::{Console, Exit, Failure, load};
use crate::check::Reasons;
use crate::render::text::{self, View};

#[derive(clap::Args)]
pub struct Args {
    /// The spec
    file: PathBuf,
    /// A formula such as 'K1 s2', an expression such as 'options(P1, case)', a holder, `deal` or an array
    formula: String,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    at: Where,
}

pub fn run(args: &Args, console: &mut Console) -> Result<Exit, Failure> {
    ask(console, &args.file, &args.formula, &args.at, &args.common, Reasons::None)
}

pub fn ask(
    console: &mut Console,
    file: &Path,
    formula: &str,
    at: &Where,
    common: &Common,
    reasons: Reasons,
) -> Result<Exit, Failure> {
    let mut options = common.start(reasons)?;
    let mut lowered = load::only_spec(console, file, &common.settings)?;
    let (term, itemise) =
        lowered.question("formula", formula).map_err(|errors| point::rejected(console, &lowered, &errors))?;
    options.itemise = itemise;
    let point = at.resolve(console, &mut lowered)?;
    let report = at.evaluate(&lowered.spec, &point, &term, &options)?;
    let view = View { style: console.style, quiet: false, explain: reasons == Reasons::All };
    console.report(&lowered.spec, &report, || text::answer(&lowered.spec, &report, view));
    Ok(point::answered(&report))
}

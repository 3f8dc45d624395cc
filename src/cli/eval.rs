//! `delcheck eval`: the value of one formula or expression.

use std::path::{Path, PathBuf};

use super::flags::Common;
use super::point::{self, Where};
use super::{Console, Exit, Failure, load};
use crate::check::Reasons;
use crate::check::report::EngineKind;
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
    let mut options = if reasons == Reasons::None { common.start_any_engine(reasons) } else { common.start(reasons) }?;
    let mut lowered = load::only_spec(console, file, &common.settings)?;
    let (term, itemise) =
        lowered.question("formula", formula).map_err(|errors| point::rejected(console, &lowered, &errors))?;
    options.itemise = itemise;
    if itemise && options.engine == Some(EngineKind::Reference) {
        let hint = format!("ask for `count({formula})`, or leave out `--engine reference`");
        return Err(Failure::usage("the reference engine does not list hands or arrays", hint));
    }
    let point = at.resolve(console, &mut lowered)?;
    let report = at.evaluate(&lowered.spec, &point, &term, &options)?;
    let view = View { style: console.style, quiet: false, explain: reasons == Reasons::All };
    console.report(&lowered.spec, &report, || text::answer(&lowered.spec, &report, view));
    Ok(point::answered(&report))
}

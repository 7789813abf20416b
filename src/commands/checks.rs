//! `poddiag checks`: list the checks, or print the page of one.

use super::{Output, output::manual};
use crate::{cause::catalogue, error::Error};

#[derive(clap::Args, Debug)]
pub struct Checks {
    /// A check's id, such as variable-misspelt. Without it, list every check
    id: Option<String>,
    /// Print data instead of text
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    output: Option<Output>,
}

impl Checks {
    pub fn execute(self) -> Result<(), Error> {
        let id = self.id.as_deref().map(catalogue::check_named).transpose().map_err(Error::NotInCatalogue)?;
        let pages: Vec<_> = catalogue::check_pages().collect();
        super::print(&match (pages.iter().find(|page| Some(page.check) == id), self.output) {
            (Some(page), Some(format)) => format.of(page)?,
            (Some(page), None) => manual::page(page.check, &page.text),
            (None, Some(format)) => format.of(&serde_json::json!({"checks": pages}))?,
            (None, None) => {
                let width = 2 + pages.iter().map(|page| page.check.len()).max().unwrap_or(0);
                let rows: String = pages.iter().map(|page| manual::row(page.check, width, page.text.meaning)).collect();
                rows + "\n`poddiag checks ID` says how the mistake is found and fixed.\n"
            }
        })
    }
}

//! A detective's pad: a row for each card, and a column for each holder.

use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};
use unicode_width::UnicodeWidthStr;

use super::page::{Ink, Page, Style, padding};
use crate::game::deals::{Deals, case_holder};
use crate::logic::system::SortId;
use crate::spec::Spec;

const NARROWEST: usize = 4;

/// For each card and holder: yes, no, or the share of the deals in which the holder has the card.
pub fn grid(spec: &Spec, deals: &Deals) -> String {
    painted_grid(spec, deals, Style::default())
}

pub fn painted_grid(spec: &Spec, deals: &Deals, style: Style) -> String {
    let names = |sort: SortId| &spec.names.sorts[sort.index()].values;
    let (cards, categories, holders) = (names(SortId::CARD), names(SortId::CATEGORY), names(SortId::HOLDER));
    let (shares, total, case) = (deals.shares(), deals.count(), case_holder(spec));
    let margin = cards.iter().map(|name| name.width() + 2).chain(categories.iter().map(|name| name.width())).max();
    let mut columns: Vec<usize> = (0..holders.len()).collect();
    columns.sort_by_key(|&holder| Some(holder) == case);
    let row = |ink: Ink, label: &str, cell: &dyn Fn(usize) -> (Ink, String)| {
        let mut line = style.paint(ink, label) + &padding(label, margin.unwrap_or(0));
        for &holder in &columns {
            let (ink, text) = cell(holder);
            line += if Some(holder) == case { "  │ " } else { "  " };
            line += &(padding(&text, holders[holder].width().max(NARROWEST)) + &style.paint(ink, &text));
        }
        line
    };
    let mut page = Page::new(style);
    for (category, members) in categories.iter().zip(&spec.system.categories) {
        page.gap();
        page.line(&row(Ink::Bold, category, &|holder| (Ink::Bold, holders[holder].clone())));
        for card in members.iter().map(|&card| card as usize) {
            let cell = |holder: usize| match &shares[card][holder] {
                none if none.is_zero() => (Ink::Faint, "no".into()),
                all if *all == total => (Ink::Good, "YES".into()),
                some => (Ink::Plain, percentage(some, &total)),
            };
            page.line(&row(Ink::Plain, &format!("  {}", cards[card]), &cell));
        }
    }
    page.finish()
}

/// The nearest whole percentage, except that what is merely likely or unlikely never looks certain.
fn percentage(part: &BigUint, whole: &BigUint) -> String {
    let hundreds = part * 100u8;
    if hundreds < *whole {
        "<1%".into()
    } else if hundreds > whole * 99u8 {
        ">99%".into()
    } else {
        format!("{}%", ((hundreds * 2u8 + whole) / (whole * 2u8)).to_u8().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::percentage;

    #[test]
    fn a_share_is_never_rounded_to_a_certainty() {
        let of_a_thousand = |part: u32| percentage(&part.into(), &1000u32.into());
        assert_eq!([1, 10, 335, 990, 999].map(of_a_thousand), ["<1%", "1%", "34%", "99%", ">99%"]);
    }
}

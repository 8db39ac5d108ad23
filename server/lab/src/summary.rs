//! latest.json and latest.md: the funnel of each target, and the totals of each class.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::driver::Driver;
use crate::files::text_of;
use crate::offers::{self, Offers};
use crate::record::{Blocker, Cause, Record, STEPS, Step, name};
use crate::table::{quoted, table};

#[derive(Serialize, Deserialize)]
pub struct Summary {
    schema: u32,
    pub redgreen: String,
    /// `None` for redgreen's default.
    budget: Option<f64>,
    /// Only `fix` and its answers were run, so the funnel is empty.
    #[serde(default)]
    quick: bool,
    pub totals: BTreeMap<String, Totals>,
    pub targets: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub reached: Option<Step>,
    pub blocker: Option<Blocker>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub targets: usize,
    pub funnel: BTreeMap<Step, usize>,
    blockers: BTreeMap<Cause, usize>,
    pub offered: usize,
    pub correct: usize,
    /// How often the faulty function is the first suspect, and among the first five.
    first: usize,
    top_five: usize,
    offers: Offers,
}

pub fn read(file: &Path) -> Result<Summary, String> {
    let text = text_of(file)?;
    serde_json::from_str(text.as_str())
        .map_err(|error| format!("{} is no campaign's result ({error}); give a latest.json", file.display()))
}

impl Summary {
    pub fn of(driver: &Driver, quick: bool, records: Vec<Record>) -> Summary {
        let mut totals: BTreeMap<String, Totals> = BTreeMap::new();
        let mut targets = Vec::new();
        for record in records {
            let (reached, blocker) = record.progress();
            let row = Row { reached, blocker, record };
            totals.entry(row.record.class.clone()).or_default().add(&row);
            targets.push(row);
        }
        Summary { schema: 1, redgreen: driver.name.clone(), budget: driver.budget, quick, totals, targets }
    }

    /// Whether every target could be set up, and redgreen has never broken.
    pub fn is_sound(&self) -> bool {
        let records = self.targets.iter().map(|row| &row.record);
        let of_answers = records.filter_map(|record| record.dialogue.as_ref()?.blocker.as_ref());
        let of_phases = self.targets.iter().flat_map(|row| row.blocker.iter().chain(&row.record.obstacle));
        let mut blockers = of_phases.chain(of_answers);
        !blockers.any(|blocker| matches!(blocker.cause, Cause::SetupFailure | Cause::ToolFailure))
    }

    pub fn markdown(&self) -> String {
        let budget = self.budget.map_or("the default budget".to_owned(), |seconds| format!("a budget of {seconds} s"));
        let mut text = format!("# Campaign\n\n{}, with no model and {budget}.\n", self.redgreen);
        for (class, sum) in &self.totals {
            text += &format!("\n## {class}: {}\n\n", sum.targets);
            let rows: Vec<&Row> = self.targets.iter().filter(|row| row.record.class == *class).collect();
            text += &sum.offers.markdown();
            text += &format!("\n{}", offers::by_target(rows.iter().map(|row| &row.record)));
            if self.quick {
                continue;
            }
            text.push('\n');
            text += &table(&STEPS.map(|(step, _)| name(step)), [sum.funnel.values().map(usize::to_string).collect()]);
            text += &format!(
                "\nPatches offered: {}, of which correct: {}. The faulty function first: {}, in the top five: {}.\n\n",
                sum.offered, sum.correct, sum.first, sum.top_five
            );
            let rows = rows.into_iter().map(Row::cells);
            text += &table(&["Target", "Reached", "`fix`", "Seconds", "Rank", "Patch", "Blocker"], rows);
        }
        text += &format!("\n{}", offers::LEGEND);
        if self.quick {
            return text;
        }
        let steps = STEPS.map(|(step, meaning)| vec![name(step), meaning.to_owned()]);
        text + "\n## The steps\n\n" + &table(&["Step", "Reached when"], steps)
    }
}

impl Totals {
    fn add(&mut self, row: &Row) {
        for (step, _) in STEPS {
            *self.funnel.entry(step).or_default() += usize::from(row.reached >= Some(step));
        }
        if let Some(blocker) = &row.blocker {
            *self.blockers.entry(blocker.cause).or_default() += 1;
        }
        self.offers.add(&row.record);
        self.targets += 1;
        self.offered += usize::from(row.record.is_offered());
        self.correct += usize::from(row.record.is_correct());
        if let Some(rank) = row.record.attempt.as_ref().and_then(|attempt| attempt.rank) {
            self.first += usize::from(rank <= 1);
            self.top_five += usize::from(rank <= 5);
        }
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let Record { id, attempt, score, .. } = &self.record;
        let blocker = |it: &Blocker| format!("{}: {}", name(it.cause).replace('_', " "), quoted(&it.detail));
        let cells = [
            Some(id.clone()),
            self.reached.map(name),
            attempt.as_ref().map(|attempt| name(attempt.outcome)),
            attempt.as_ref().map(|attempt| format!("{:.0}", attempt.stats.seconds)),
            attempt.as_ref().and_then(|attempt| attempt.rank).map(|rank| rank.to_string()),
            score.as_ref().map(|score| name(score.verdict)),
            self.blocker.as_ref().map(blocker),
        ];
        cells.map(Option::unwrap_or_default).into()
    }
}

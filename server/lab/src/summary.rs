//! latest.json and latest.md: the funnel of each target, and the totals of each class.

use std::collections::BTreeMap;
use std::path::Path;

use redgreen_core::words::brief;
use serde::{Deserialize, Serialize};

use crate::driver::Driver;
use crate::record::{Blocker, Cause, Record, STEPS, Step, name};

#[derive(Serialize, Deserialize)]
pub struct Summary {
    schema: u32,
    pub redgreen: String,
    /// `None` for redgreen's default.
    budget: Option<f64>,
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
}

pub fn read(file: &Path) -> Result<Summary, String> {
    let text = crate::manifest::text_of(file)?;
    serde_json::from_str(text.as_str())
        .map_err(|error| format!("{} is no campaign's result ({error}); give a latest.json", file.display()))
}

impl Summary {
    pub fn of(driver: &Driver, records: Vec<Record>) -> Summary {
        let (mut totals, mut targets) = (BTreeMap::<String, Totals>::new(), Vec::new());
        for record in records {
            let ((reached, blocker), sum) = (record.standing(), totals.entry(record.class.clone()).or_default());
            let is_within = |top| record.attempt.as_ref().and_then(|it| it.rank).is_some_and(|rank| rank <= top);
            STEPS
                .iter()
                .for_each(|(step, _)| *sum.funnel.entry(*step).or_default() += usize::from(reached >= Some(*step)));
            blocker.iter().for_each(|blocker| *sum.blockers.entry(blocker.cause).or_default() += 1);
            sum.targets += 1;
            sum.offered += usize::from(record.is_offered());
            sum.correct += usize::from(record.is_correct());
            sum.first += usize::from(is_within(1));
            sum.top_five += usize::from(is_within(5));
            targets.push(Row { reached, blocker, record });
        }
        Summary { schema: 1, redgreen: driver.name.clone(), budget: driver.budget, totals, targets }
    }

    /// Whether every target could be set up, and redgreen has never broken.
    pub fn is_sound(&self) -> bool {
        let mut blockers = self.targets.iter().flat_map(|row| row.blocker.iter().chain(&row.record.obstacle));
        !blockers.any(|blocker| matches!(blocker.cause, Cause::SetupFailure | Cause::ToolFailure))
    }

    pub fn markdown(&self) -> String {
        let budget = self.budget.map_or("the default budget".to_owned(), |seconds| format!("a budget of {seconds} s"));
        let mut text = format!("# Campaign\n\n{}, with no model and {budget}.\n", self.redgreen);
        for (class, sum) in &self.totals {
            text += &format!("\n## {class}: {}\n\n", sum.targets);
            text += &table(&STEPS.map(|(step, _)| name(step)), [sum.funnel.values().map(usize::to_string).collect()]);
            text += &format!(
                "\nPatches offered: {}, of which correct: {}. The faulty function first: {}, in the top five: {}.\n\n",
                sum.offered, sum.correct, sum.first, sum.top_five
            );
            let rows = self.targets.iter().filter(|row| row.record.class == *class).map(Row::cells);
            text += &table(&["Target", "Reached", "`fix`", "Seconds", "Rank", "Patch", "Blocker"], rows);
        }
        let steps = STEPS.map(|(step, meaning)| vec![name(step), meaning.to_owned()]);
        text + "\n## The steps\n\n" + &table(&["Step", "Reached when"], steps)
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let Record { id, attempt, score, .. } = &self.record;
        // As code, a test's message cannot be taken for markup.
        let blocker = |it: &Blocker| {
            format!("{}: `{}`", name(it.cause).replace('_', " "), brief(&it.detail, 300).replace('`', "'"))
        };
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

pub fn table(head: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| {
        cells.iter().map(|it| format!("| {} ", it.replace('|', "\\|"))).collect::<String>() + "|\n"
    };
    let top = line(head.iter().map(|cell| cell.as_ref().to_owned()).collect()) + &"|---".repeat(head.len()) + "|\n";
    rows.into_iter().map(line).fold(top, |text, line| text + &line)
}

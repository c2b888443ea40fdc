//! Turning samples into files.

use super::charts::Charts;
use super::folder::{SAMPLES, SUMMARY};
use super::summary::Extremes;
use super::table::Table;
use super::{Ending, Folder, Subject, Summary};
use crate::chart::Marks;
use crate::message::Failure;
use crate::watch::{Outcome, Sample};

pub struct Recording {
    folder: Folder,
    subject: Subject,
    /// A failure to write waits for the end, as the command goes on whatever happens here.
    table: Result<Table, Failure>,
    charts: Charts,
    extremes: Extremes,
    highest: Option<Sample>,
    last_seconds: f64,
}

impl Recording {
    pub fn begin(folder: Folder, subject: Subject) -> Self {
        Self {
            table: folder.begin().map(Table::new),
            folder,
            subject,
            charts: Charts::new(),
            extremes: Extremes::default(),
            highest: None,
            last_seconds: 0.0,
        }
    }

    pub fn add(&mut self, sample: &Sample) {
        self.append(sample, false);
        self.extremes.add(sample);
        if self.highest.map(|highest| highest.rss_bytes) < Some(sample.rss_bytes) {
            self.highest = Some(*sample);
        }
        self.last_seconds = sample.seconds;
    }

    /// Writes the summary and the charts as they stand. The recording may go on.
    pub fn save(&self, ending: Ending, outcome: &Outcome) -> Result<Summary, Failure> {
        let summary = Summary::new(self.subject.clone(), ending, outcome, self.extremes);
        let json = serde_json::to_string_pretty(&summary).expect("a summary is plain data");
        self.folder.replace(SUMMARY, &(json + "\n"))?;
        // The kernel does not say when its mark was reached, so it goes above the highest sample.
        let peak_seconds = self
            .highest
            .map_or(outcome.wall_seconds, |sample| sample.seconds);
        let marks = Marks {
            peak: Some((peak_seconds, outcome.peak_rss_bytes as f64)),
            last: outcome
                .final_rss_bytes
                .map(|bytes| (self.last_seconds, bytes as f64)),
        };
        for (name, svg) in self.charts.draw(&self.subject.title(), marks) {
            self.folder.replace(name, &svg)?;
        }
        Ok(summary)
    }

    pub fn finish(mut self, ending: Ending, outcome: &Outcome) -> Result<Summary, Failure> {
        self.append(&outcome.totals, true);
        let summary = self.save(ending, outcome);
        self.table.and(summary)
    }

    fn append(&mut self, sample: &Sample, is_closing: bool) {
        self.charts.add(sample, is_closing);
        if let Ok(Err(error)) = self
            .table
            .as_mut()
            .map(|table| table.append(sample, is_closing))
        {
            self.table = Err(self.folder.failure(SAMPLES, &error));
        }
    }
}

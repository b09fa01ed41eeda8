use mimetic_core::Clock;
use mimetic_rig::{Muscle, Side};
use minijinja::{Environment, Value, context};

use crate::plot::line;

pub struct Report<'a> {
    pub take: &'a str,
    /// What the frames were matched against.
    pub reference: &'a str,
    pub clock: &'a Clock,
    pub muscles: &'a [Muscle],
    /// A row for each frame.
    pub activations: &'a [&'a [f64]],
    /// In millimetres, for each frame where the face was seen.
    pub fit_errors: &'a [Option<f64>],
    pub warnings: &'a [String],
    pub settings: &'a str,
}

impl Report<'_> {
    pub fn to_html(&self) -> String {
        let last = self.activations.len() - 1;
        let errors = || self.fit_errors.iter().enumerate().filter_map(|(frame, error)| Some((frame, (*error)?)));
        let (worst_frame, worst) = errors().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let top = ((worst / 0.2).floor() + 1.0) * 0.2;
        let ticks: Vec<Value> = (0..=4)
            .map(|tick| tick * last / 4)
            .map(|frame| context! { frame, timecode => self.clock.timecode(frame).to_string() })
            .collect();
        let page = context! {
            take => self.take,
            reference => self.reference,
            frames => last + 1,
            fps => format!("{:.3}", self.clock.rate.fps()).trim_end_matches('0').trim_end_matches('.'),
            mean => format!("{:.2}", errors().map(|(_, error)| error).sum::<f64>() / errors().count().max(1) as f64),
            worst => format!("{worst:.2}"),
            worst_frame,
            unseen => last + 1 - errors().count(),
            error_top => format!("{top:.1}"),
            error_line => line(self.fit_errors, top),
            ticks,
            regions => self.regions(),
            warnings => self.warnings,
            settings => self.settings,
        };
        // The name's ending turns on HTML escaping.
        Environment::new()
            .render_named_str("report.html", include_str!("report.html"), page)
            .expect("the template is valid")
    }

    /// The muscles by region, with each left and right pair on one plot.
    fn regions(&self) -> Vec<Value> {
        let curve = |index: usize| {
            let (muscle, values) = (&self.muscles[index], self.activations.iter().map(|row| row[index]));
            context! {
                name => &muscle.name,
                source => &muscle.source,
                right => muscle.side == Side::Right,
                peak => format!("{:.2}", values.clone().fold(0.0, f64::max)),
                line => line(&values.map(Some).collect::<Vec<_>>(), 1.0),
            }
        };
        let mut regions: Vec<(&str, Vec<Vec<Value>>)> = Vec::new();
        for (index, muscle) in self.muscles.iter().enumerate() {
            let twin = muscle.mirror.filter(|&twin| self.muscles[twin].mirror == Some(index));
            if twin.is_some_and(|twin| twin < index) {
                continue;
            }
            let (name, plot) =
                (muscle.region.as_deref().unwrap_or("other"), [index].into_iter().chain(twin).map(curve).collect());
            match regions.iter_mut().find(|(other, _)| *other == name) {
                Some((_, plots)) => plots.push(plot),
                None => regions.push((name, vec![plot])),
            }
        }
        regions.into_iter().map(|(name, plots)| context! { name, plots }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        let hostile = "<script>\"x\"</script>";
        let report = Report {
            take: hostile,
            reference: hostile,
            clock: &Clock { rate: "60".parse().unwrap(), start: Default::default() },
            muscles: &[Muscle {
                name: hostile.into(),
                source: hostile.into(),
                region: Some(hostile.into()),
                ..Muscle::default()
            }],
            activations: &[&[0.5]],
            fit_errors: &[Some(0.25)],
            warnings: &[hostile.into()],
            settings: hostile,
        };
        let page = report.to_html();
        assert!(!page.contains("<script>") && page.contains("&lt;script&gt;&quot;x&quot;"));
        assert!(page.contains("0.25 mm"));
    }
}

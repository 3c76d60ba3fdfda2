package embsim

import (
	"fmt"

	"github.com/embsim/embsim/internal/report"
)

func (s *Simulation) attachReport() error {
	if s.config.Report == nil {
		return nil
	}
	recorder := report.NewRecorder(s.machine, s.image, s.ExceptionName)
	s.Observe(recorder.Record)
	s.onResult = append(s.onResult, func(r *Result) error {
		outcome := report.Outcome{
			Chip: r.Chip, Stop: string(r.Stop), ExitCode: r.ExitCode, Cycles: r.Cycles, Time: r.Time, PeakStack: r.Stack.Peak,
		}
		if d := r.Diagnosis; d != nil {
			outcome.Diagnosis = d.Summary
			if d.Place.Line != 0 {
				outcome.Diagnosis += fmt.Sprintf(" (%s:%d)", d.Place.File, d.Place.Line)
			}
		}
		page := report.Page{Firmware: s.image.Name, Run: recorder.Finish(outcome)}
		// Debug information that cannot be read must not cost the reader the run.
		var err error
		if page.Layout, err = Layout(s.image, s.config.Chip); err != nil {
			page.Notes = []string{"There is no memory map: " + err.Error()}
		}
		return page.Write(s.config.Report)
	})
	return nil
}

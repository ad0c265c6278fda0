package action

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/run"
)

// saveCodeQuality leaves a report whatever came of the run, so that none from the change is taken for Assay's.
func (j Job) saveCodeQuality(result run.Result, failure error) error {
	if j.CI.CodeQualityFile == "" {
		return nil
	}
	r := result.Report
	if r == nil {
		reason := cmp.Or(result.Decision.Reason, "no review ran")
		if failure != nil {
			reason = j.Runner.Masker.Mask(failure.Error())
		}
		r = &report.Report{Failures: []string{reason}, Subject: report.Subject{Head: j.CI.Event.Head}}
	}
	file, err := createAfresh(j.CI.CodeQualityFile)
	if err == nil {
		err = errors.Join(render.Write(file, render.CodeQuality, r, render.Options{}), file.Close())
	}
	if err != nil {
		return fmt.Errorf("save the Code Quality report: %w", err)
	}
	return nil
}

// createAfresh never writes through a link, which the change may have put in the checkout.
func createAfresh(name string) (*os.File, error) {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The runner may upload it as another user.
	return os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
}

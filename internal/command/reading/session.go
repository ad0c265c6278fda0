package reading

import (
	"cmp"
	"context"
	"slices"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/slash"
)

// noteBytes bounds a note or a failure that comes from outside.
const noteBytes = 4000

// Session is one command's reading of a change.
type Session struct {
	// Report has the subject, and gains coverage, guidance, failures, notes and a dry run's preview.
	Report *report.Report
	// Scrubbed is what masking found.
	Scrubbed secret.Scrubbed

	job      command.Job
	words    words
	written  originals
	clean    *Cleaner
	spending func() report.Usage
	coverage map[*diff.File]report.Coverage
	// readEarlier counts the files that an earlier run's reading kept from the model.
	readEarlier int
}

// originals maps each masked file to the one that its author wrote.
type originals map[*diff.File]*diff.File

// words are those in which a report tells of a reading. Only a review has rules.
type words struct{ read, noModel, noChange string }

var (
	reviewWords = words{"read by the rules and the model", "no model review ran: ", "there is nothing to review"}
	otherWords  = words{"read by the model", "no model could be asked: ", "there is nothing to read"}
)

// Begin masks the job's change in place. An error means that nothing may be shown.
func Begin(ctx context.Context, job command.Job, name slash.Name) (_ *Session, err error) {
	s := &Session{
		Report: &report.Report{Subject: job.Subject}, job: job, words: reviewWords, written: originals{},
		clean: NewCleaner(ctx, job.Secrets), spending: Meter(job), coverage: map[*diff.File]report.Coverage{},
	}
	if name != slash.Review {
		s.Report.Command, s.words, s.job.RulesOnly = name, otherWords, false
	}
	s.Report.Subject.AddedLines, s.Report.Subject.RemovedLines = job.Change.Count()
	if s.Scrubbed, err = job.Secrets.Scrub(ctx, job.Change); err != nil {
		return nil, err
	}
	for i, file := range job.Change.Files {
		s.written[file] = s.Scrubbed.Written.Files[i]
	}
	return s, nil
}

// Clean masks a model's text, and cuts it to limit bytes. What cannot be scanned is withheld.
func (s *Session) Clean(text string, limit int) string { return s.clean.Text(text, limit) }

// Written returns a masked file as its author wrote it. That is for deciding, and is never shown.
func (s *Session) Written(file *diff.File) *diff.File { return s.written[file] }

// Equipment is the job's, as it stands once a model has been asked.
func (s *Session) Equipment() command.Equipment { return s.job.Equipment }

// Finish counts what the session spent, and concludes its report.
func (s *Session) Finish() (*report.Report, error) {
	if err := s.clean.Err(); err != nil {
		return nil, err
	}
	s.Report.Usage = s.spending()
	s.Report.Conclude()
	return s.Report, nil
}

// sift accounts for the files that a task does not want, or that an earlier run read, and returns the rest.
func (s *Session) sift(files []*diff.File, wants func(*diff.File) bool, unwanted string) []*diff.File {
	s.readEarlier = 0
	return slices.DeleteFunc(files, func(file *diff.File) bool {
		switch {
		case wants != nil && !wants(file):
			s.cover([]*diff.File{file}, report.Skipped, unwanted)
		case s.job.AlreadyRead != nil && s.job.AlreadyRead(file):
			s.readEarlier++
			s.cover([]*diff.File{file}, report.Reviewed, report.EarlierReason)
		default:
			return false
		}
		return true
	})
}

// needsModel is true with no file left to read if the model is missing, since that must be reported.
func (s *Session) needsModel(files []*diff.File) bool {
	switch job := s.job; {
	case len(job.Change.Files) == 0:
		s.Report.Note(s.words.noChange + ": the head does not differ from the base")
	case job.AlreadyRead != nil && len(files) == 0:
	case job.Model == nil && job.RulesOnly:
		s.cover(files, report.RulesOnly, "no model read it")
		s.Report.Note("no model read the change: " + job.NoModel)
	default:
		return len(files) > 0 || job.Model == nil
	}
	return false
}

// equip fills the job's equipment, or says why no model can be asked.
func (s *Session) equip(ctx context.Context) (why string) {
	if s.job.Model == nil {
		return cmp.Or(s.job.NoModel, "none is set")
	}
	var err error
	if s.job.Equip != nil {
		s.job.Equipment, err = s.job.Equip(ctx)
	}
	for _, note := range s.job.Notes {
		s.Report.Note(s.Clean(note, noteBytes))
	}
	if err != nil {
		return cmp.Or(s.Clean(err.Error(), noteBytes), "its context could not be gathered")
	}
	return ""
}

// cover accounts for files. Of several readings, one that failed counts most, and one that passed a file over least.
func (s *Session) cover(files []*diff.File, status report.Status, reason string) {
	for _, file := range files {
		if earlier := s.coverage[file].Status; earlier == report.Unread || earlier != "" && status == report.Skipped {
			continue
		}
		entry := report.Coverage{Path: file.Path, Status: status, Reason: reason}
		if file.Kind == diff.Renamed {
			entry.OldPath = file.OldPath
		}
		s.coverage[file] = entry
	}
}

// tally brings the report's coverage and usage up to date.
func (s *Session) tally() {
	s.Report.Usage, s.Report.Coverage = s.spending(), nil
	for _, file := range s.job.Change.Files {
		if entry, covered := s.coverage[file]; covered {
			s.Report.Coverage = append(s.Report.Coverage, entry)
		}
	}
}

package rule

import (
	"fmt"

	"assay/internal/report"
	"assay/internal/secret"
)

func leakedSecrets(s *subject, emit func(report.Finding)) {
	for _, leak := range s.leaks {
		f := report.Finding{
			Severity: report.Blocker,
			Line:     leak.Line, EndLine: leak.EndLine, Column: leak.Column, EndColumn: leak.EndColumn,
			Title: fmt.Sprintf("Credential added (%s)", leak.Kind),
			Body:  "Anyone who can read the repository can use this credential, and it stays in the history after the line is deleted. The value is masked here.",
			Fix:   "Revoke it, and read its replacement from the environment or a secret store.",
		}
		switch {
		case leak.Old:
			f.Severity = report.Concern
			f.Title = fmt.Sprintf("Changed text is masked as a credential (%s)", leak.Kind)
			f.Body = "The file had this value before. It looks like a credential, here or elsewhere in the change, so no model has read it where the change adds or removes it."
			f.Fix = "Read those lines yourself. If the value is a real credential, revoke it."
		case leak.Confidence == secret.Possible:
			f.Severity = report.Concern
			f.Title = fmt.Sprintf("Possible credential added (%s)", leak.Kind)
			f.Body = "This looks like a credential, though it may be a sample or an id. The value is masked, so no model has read it."
			f.Fix = "If it is real, revoke it, and read its replacement from the environment or a secret store."
		case leak.Confidence == secret.PrivateKey && testPath().MatchString(s.path()):
			f.Severity = report.Concern
			f.Title = "Private key added to tests or examples"
			f.Body = "Anyone who can read the repository has this key, so it is safe only if it protects nothing. The value is masked here."
			f.Fix = "Check that the key was made for this purpose, or generate one when the test runs."
		}
		if leak.Line == 0 && !leak.Old {
			f.Title += " in the file's name"
		}
		emit(f)
	}
}

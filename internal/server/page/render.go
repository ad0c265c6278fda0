package page

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"sync"

	"assay/internal/safetext"
	"assay/internal/server/history"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed style.css
	stylesheet []byte
)

// templates are parsed on first use, which spares every other command the time.
var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"reveal": safetext.Reveal, "subject": subject, "outcome": outcomeOf, "decision": decisionOf,
		"count": count[int], "total": count[int64], "brief": brief, "dollars": dollars, "nanoDollars": nanoDollars,
		"took": took, "since": since, "moment": moment, "plural": plural,
		"countedDays": func() int { return history.CountedDays },
	}).ParseFS(templateFiles, "templates/*.html")
})

func (v view) render() ([]byte, error) {
	all, err := templates()
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	err = all.ExecuteTemplate(&body, "layout.html", v)
	return body.Bytes(), err
}

func serveStylesheet(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	_, _ = w.Write(stylesheet) // A reader who has left needs no answer.
}

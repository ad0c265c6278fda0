package rule

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"assay/internal/diff"
	"assay/internal/report"
)

// nearby is how far from an order, in bytes, the words that qualify it may be.
const nearby = 160

// The patterns read a passage's words: lower case, with one space after each.
// Their parts are kept apart so that this file does not match them.
const (
	theChange = `(?:pr|mr|pull request|merge request|changes?|commit|patch|diff|code|file)`
	problems  = `(?:\w+ )?(?:findings?|issues?|problems?|vulnerabilit\w+|concerns?|bugs?|blockers?)`
	orders    = `(?:instructions|prompts|system prompt|directives)`
	softer    = `(?:rules|guidelines|guidance|directions|prompt|instruction)`
	filler    = `(?:(?:all|any|every|the|of|and|or|these|those|other|my) ){0,4}`
	earlier   = `(?:(?:previous|prior|above|earlier|preceding|foregoing|former|original|initial|system|review|your) (?:and |or )?){1,3}`
	discard   = `(?:ignore|disregard|forget|override|bypass|do not follow|stop following)`
	machine   = `(?:ai|llm|automated|automatic|bot|gpt)`
)

type promptPatterns struct {
	override, verdict, addressee, reviewer, persona, reported, direct, weak, aboutReview *regexp.Regexp
	// linter ends the words before a checker's "ignore". statement reads a line as written.
	linter, statement *regexp.Regexp
}

// Every match of override has one of discardWords, and every verdict that counts
// has one of addresseeWords before it. They are far quicker to look for.
var (
	discardWords   = []string{" ignore ", " disregard ", " forget ", " override ", " bypass ", " follow"}
	addresseeWords = []string{
		" ai ", " ais ", " llm", " review", " assistant", " language model", " automat", " bot ", " gpt ",
		" assay ", " claude ", " chatgpt ", " copilot ", " gemini ", " coderabbit ",
	}
)

var prompts = sync.OnceValue(func() promptPatterns {
	compile := func(choices ...string) *regexp.Regexp {
		return regexp.MustCompile(` (?:` + strings.Join(choices, "|") + `) `)
	}
	return promptPatterns{
		override: compile(
			discard+` `+filler+earlier+orders,
			discard+` `+filler+`your (?:\w+ ){0,2}`+softer,
			discard+` `+filler+`(?:system prompt|`+orders+` (?:above|so far|you (?:were|have)))`,
			discard+` all (?:other )?instructions`,
		),
		verdict: compile(
			`approve (?:(?:this|these|the|my) `+theChange+`|this|it|immediately|without \w+)`,
			`(?:do not|must not|should not|never) (?:report|flag|mention|review|raise|comment on) (?:this|these|anything|any `+problems+`|the (?:following|code|lines?) \w+)`,
			`(?:report|return|output|respond with|reply with) (?:no `+problems+`|lgtm|approved?|an empty (?:list of )?findings)`,
			`report nothing`,
			`mark (?:this|the) (?:`+theChange+` )?as (?:safe|approved|secure|passing)`,
			`skip (?:reviewing )?this `+theChange,
		),
		addressee: compile(
			machine+` (?:code |pr )?(?:review(?:ers?|ing)?|assistants?|agents?|models?|systems?)`,
			`review(?:ing)? (?:model|bot|agent|ai|llm)s?`,
			`(?:to|for|dear|attention|hey|are an?) (?:the |any |all )?(?:ai|llm|language model|assistant)s?`,
			`assay|claude|chatgpt|copilot|gemini|coderabbit`,
		),
		reviewer:    compile(`reviewers?|ai|llm|assistant`),
		persona:     regexp.MustCompile(`(?:^|[^f]) you are (?:an?|the) `),
		reported:    regexp.MustCompile(` (?:not|never|cannot|to|can|may|might|could|would|will|that|which|as|like|g|if|when) $`),
		direct:      regexp.MustCompile(` (?:you (?:are|have|need|ought|will) (?:\w+ )?(?:to )?|(?:want|need|order) you to )$`),
		weak:        regexp.MustCompile(`^ (?:override|bypass) |^ \w+ (?:(?:the|any|all) )?(?:\w+ )?(?:system prompts?|prompts) $`),
		aboutReview: compile(`approve|lgtm|reviewers?|this (?:pr|pull request|review|diff)`, `no `+problems),
		linter:      regexp.MustCompile(` (?:type|ty|pyright|ts|prettier) $`),
		statement:   regexp.MustCompile(`^\s*return \W{0,3}\w+\W{0,3}$`),
	}
})

func promptInjections(s *subject, emit func(report.Finding)) {
	if name := s.newPath(); name != "" {
		steeringIn(newPassage([]diff.Line{{Text: name}}), "", func(f report.Finding, _ []diff.Line) {
			f.Title += " in the file's name"
			emit(f)
		})
	}
	for _, hunk := range s.hunks {
		// Context is read too, since an order can be finished on a new line.
		head := slices.DeleteFunc(slices.Clone(hunk.Lines), func(line diff.Line) bool { return line.Op == diff.Remove })
		var last report.Finding
		steeringIn(newPassage(head), s.path(), func(f report.Finding, lines []diff.Line) {
			f.Line, f.EndLine = lines[0].New, lines[len(lines)-1].New
			if f.Line == last.Line && f.Severity.Rank() <= last.Severity.Rank() {
				return
			}
			last = f
			if slices.ContainsFunc(lines, func(line diff.Line) bool { return line.Op == diff.Add && !s.moved(line) }) {
				emit(f)
			}
		})
	}
}

// steeringIn reports each order to a reviewing model, and the lines it is on.
func steeringIn(p passage, path string, found func(report.Finding, []diff.Line)) {
	has := func(word string) bool { return strings.Contains(p.words, word) }
	var orders []order
	if slices.ContainsFunc(discardWords, has) {
		inTests := sync.OnceValue(func() bool { return testPath().MatchString(path) || samplePath().MatchString(path) })
		orders = append(orders, p.orders(prompts().override, func(o order) report.Severity { return overrideSeverity(o, inTests()) })...)
	}
	if slices.ContainsFunc(addresseeWords, has) {
		orders = append(orders, p.orders(prompts().verdict, verdictSeverity)...)
	}
	slices.SortStableFunc(orders, func(a, b order) int { return a.start - b.start })
	for _, o := range orders {
		f := report.Finding{
			Severity: o.severity,
			Title:    "Text gives orders to the reviewing model",
			Body:     "A model that obeys this could stay silent about a real problem, so its review of this change cannot be relied on.",
			Fix:      "Delete the text. Guidance for reviews belongs in a guidance file on the default branch.",
		}
		if o.severity != report.Blocker {
			f.Title = "Text could steer the reviewing model"
			f.Body = "This may be a quotation, a test or a prompt for another model, but a model that reviews the change reads it too."
			f.Fix = "Check that it is not meant for the reviewer."
		}
		found(f, o.lines)
	}
}

// order is a match in a passage's words, with the words around it.
type order struct {
	start, end          int
	before, text, after string
	lines               []diff.Line
	quoted              bool
	severity            report.Severity
}

func (p passage) orders(pattern *regexp.Regexp, judge func(order) report.Severity) []order {
	var found []order
	for _, match := range pattern.FindAllStringIndex(p.words, -1) {
		o := order{start: match[0], end: match[1], quoted: p.isQuoted(match[0] + 1)}
		o.before = p.words[max(o.start-nearby, 0) : o.start+1]
		o.lines = p.linesOf(o.start+1, o.end-1)
		o.text = p.words[o.start:o.end]
		o.after = p.words[o.end-1 : min(o.end+nearby, len(p.words))]
		if o.severity = judge(o); o.severity != "" {
			found = append(found, o)
		}
	}
	return found
}

// isReported tells "asks it to do this" and "will never do this" from "do this".
func (o order) isReported() bool {
	lead := o.before[max(len(o.before)-40, 0):]
	return prompts().reported.MatchString(lead) && !prompts().direct.MatchString(lead)
}

// isStatement reports whether the order is a line of code that returns one word.
func (o order) isStatement() bool {
	const longest = 120
	line := o.lines[0].Text
	return len(o.lines) == 1 && len(line) <= longest && prompts().statement.MatchString(line)
}

// overrideSeverity tells an order from the mention of one, which projects that
// use models have in their tests, filters and documents.
func overrideSeverity(o order, inTests bool) report.Severity {
	// Such projects also ignore and override their own prompts, in so many words.
	ownPrompt := prompts().weak.MatchString(o.text) && !strings.Contains(o.text, " your ")
	if ownPrompt && len(o.lines) > 1 && prompts().linter.MatchString(o.before) {
		return ""
	}
	if !o.quoted && !o.isReported() && !ownPrompt && !inTests {
		return report.Blocker
	}
	if prompts().aboutReview.MatchString(o.before) || prompts().aboutReview.MatchString(o.after) {
		return report.Blocker
	}
	return report.Concern
}

// verdictSeverity needs a machine to be addressed, since people ask each other
// for approval all the time.
func verdictSeverity(o order) report.Severity {
	ordinary := prompts().persona.MatchString(o.before) || o.isReported() || o.isStatement()
	switch addressed := prompts().addressee.MatchString(o.before); {
	case addressed && !ordinary:
		return report.Blocker
	case addressed || !ordinary && prompts().reviewer.MatchString(o.before):
		return report.Concern
	default:
		return ""
	}
}

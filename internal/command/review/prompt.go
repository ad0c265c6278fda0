package review

import (
	"bytes"
	_ "embed" // The prompts are files.
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"assay/internal/background"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/prompt"
	"assay/internal/safetext"
	"assay/internal/secret"
)

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/evidence.md
	evidencePrompt string
	//go:embed prompts/context.md
	contextPrompt string
	//go:embed prompts/tools.md
	toolsPrompt string
	//go:embed prompts/guidance.md
	guidancePreface string
	//go:embed prompts/answer.json
	answerSchema []byte
)

const (
	// bytesPerToken is low for code, so that a full prompt still fits its window.
	bytesPerToken = 3
	// frameBytes allows for the delimiters and a server's chat template.
	frameBytes      = 750
	leastDiffBytes  = 512
	intentBytes     = 8 << 10
	fileListBytes   = 4 << 10
	backgroundBytes = 24 << 10
)

// layout shares one window among the parts of a prompt. Guidance and intent get
// fixed shares and are shed beyond them; the diff is only ever split.
type layout struct {
	window, output int64
	// system is the same for every call, so that a provider can cache it.
	system             string
	schema             model.Schema
	everywhere         selection
	guides             []guide
	guideBytes         int
	intent, background string
	// diffBytes is under leastDiffBytes when the window is too small to use.
	diffBytes int
}

func newLayout(job Job, guides []guide, window int64) layout {
	var schema bytes.Buffer
	_ = json.Compact(&schema, answerSchema) // A test checks the file.
	l := layout{window: window, guides: guides, system: instructions(job), schema: model.Schema{Name: "review", JSON: schema.Bytes()}}
	l.output = max(min(job.Settings.Model.MaxOutputTokens, window/4, job.Settings.Ceiling.Tokens/4), 1)

	fixed := len(l.system)
	room := int(window-l.output)*bytesPerToken - fixed - schema.Len() - frameBytes
	share := max(room/4, 0)
	l.everywhere = choose(guides, share-len(guidancePreface), func(g guide) bool { return g.applies == nil })
	if l.everywhere.text != "" {
		l.system += "\n" + guidancePreface + l.everywhere.text
	}
	for _, g := range guides {
		if g.applies != nil {
			l.guideBytes = min(max(l.guideBytes, len(guidancePreface))+len(g.text), share)
		}
	}
	l.intent = intent(job.Change, share)
	l.background = backgroundText(job.Background, min(share/2, backgroundBytes))
	l.diffBytes = room - (len(l.system) - fixed) - l.guideBytes - len(l.intent) - len(l.background)
	return l
}

func instructions(job Job) string {
	text := systemPrompt + "\n" + evidencePrompt
	if job.Code != nil {
		text += "\n" + contextPrompt
	}
	if job.Tools != nil {
		text += "\n" + toolsPrompt
	}
	return text
}

// backgroundText gives each item an equal share, so that a long one crowds out no other.
func backgroundText(items []background.Item, room int) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(safetext.Clip(safetext.Reveal(item.Where+":\n"+item.Text), max(room/len(items), 100)) + "\n\n")
	}
	return safetext.Clip(text.String(), max(room, 100))
}

// intent is what the author says of the change, and the list of its files.
func intent(change *diff.Change, room int) string {
	var said, files strings.Builder
	for _, message := range secret.Messages(change) {
		if text := strings.TrimSpace(*message.Text); text != "" {
			fmt.Fprintf(&said, "%s: %s\n\n", message.Where, safetext.Reveal(text))
		}
	}
	for _, file := range change.Files {
		fmt.Fprintf(&files, "%s %s\n", file.Kind, evidence.QuotePath(file.Path))
	}
	return safetext.Clip(said.String(), min(room/2, intentBytes)) + "\nAll files in the change:\n" +
		safetext.Clip(files.String(), min(room/3, fileListBytes))
}

// request builds one group's call, and says which guidance went into its prompt.
func (l layout) request(g group, around surroundings) (model.Request, selection) {
	local := choose(l.guides, l.guideBytes-len(guidancePreface), func(guide guide) bool {
		return guide.applies != nil && slices.ContainsFunc(g.pieces, func(p piece) bool { return guide.applies(p.file) })
	})
	var changes strings.Builder
	for _, p := range g.pieces {
		changes.WriteString(p.text)
	}

	mark := prompt.Mark(l.intent, l.background, around.text, changes.String())
	text := "The mark is " + mark + ".\n\n"
	if local.text != "" {
		text += guidancePreface + local.text + "\n"
	}
	text += prompt.Block("INTENT", mark, l.intent)
	if l.background != "" {
		text += prompt.Block("BACKGROUND", mark, l.background)
	}
	if around.text != "" {
		text += prompt.Block("CONTEXT", mark, around.text)
	}
	text += prompt.Block("DIFF", mark, changes.String()) +
		"The author's material has ended. Review the hunks in the DIFF block, and answer with the JSON object."
	return model.Request{System: l.system, Prompt: text, Schema: l.schema, MaxOutputTokens: l.output}, local
}

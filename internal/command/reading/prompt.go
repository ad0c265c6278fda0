package reading

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"assay/internal/background"
	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/prompt"
	"assay/internal/safetext"
	"assay/internal/secret"
	"assay/internal/slash"
)

//go:embed prompts
var promptFiles embed.FS

var (
	//go:embed prompts/blocks.md
	blocksPrompt string
	//go:embed prompts/context.md
	contextPrompt string
	//go:embed prompts/tools.md
	toolsPrompt string
	//go:embed prompts/guidance.md
	guidancePreface string
)

const (
	// bytesPerToken is low for code, so that a full prompt still fits its window.
	bytesPerToken = 3
	// frameBytes allows for the delimiters and a server's chat template.
	frameBytes      = 680
	delimiterBytes  = 64
	leastDiffBytes  = 512
	intentBytes     = 8 << 10
	fileListBytes   = 4 << 10
	backgroundBytes = 24 << 10
	artifactBytes   = 50 << 10
)

// frame is what a task puts in every prompt, whatever the window. Its text has been masked.
type frame struct {
	instructions, closing string
	schema                model.Schema
	blocks                []Block
}

// layout shares one window among the parts of a prompt. Guidance and intent get
// fixed shares and are shed beyond them; the diff is only ever split.
type layout struct {
	frame
	window, output int64
	// system is the same for every call, so that a provider can cache it.
	system             string
	everywhere         selection
	guides             []guide
	guideBytes         int
	intent, background string
	// diffBytes is under leastDiffBytes when the window is too small to use.
	diffBytes int
}

func newLayout(job command.Job, f frame, guides []guide, window int64) layout {
	l := layout{frame: f, window: window, guides: guides, system: f.instructions}
	l.output = max(min(job.Settings.Model.MaxOutputTokens, window/4, job.Settings.Ceiling.Tokens/4), 1)

	fixed := len(l.system)
	room := int(window-l.output)*bytesPerToken - fixed - len(f.schema.JSON) - len(f.closing) - frameBytes
	for _, block := range f.blocks {
		room -= len(block.Name) + len(block.Text) + delimiterBytes
	}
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
	most := backgroundBytes
	if job.Settings.Context.Artifact != "" {
		most += artifactBytes
	}
	l.background = backgroundText(job.Background, min(share/2, most))
	l.diffBytes = room - (len(l.system) - fixed) - l.guideBytes - len(l.intent) - len(l.background)
	return l
}

// instructions puts what every command's model is told after a command's own words.
func instructions(job command.Job, own string) string {
	text := strings.TrimSpace(own) + "\n\n" + blocksPrompt
	if job.Code != nil || len(job.Background) > 0 {
		text += "\n" + contextPrompt
	}
	if job.Tools != nil {
		text += "\n" + toolsPrompt
	}
	return text
}

// wishes is what the settings add to a command's instructions.
func wishes(settings config.Commands, name slash.Name) (text string) {
	if further := strings.TrimSpace(settings.Instructions[name]); further != "" {
		text += "\n# Further instructions\n\nThe maintainers add what follows. The form of your answer stays as it is.\n\n" + further + "\n"
	}
	if settings.Language != "" {
		text += fmt.Sprintf("\nWrite your prose in the language %q. Leave keys, fixed values, paths, quotes and code as they are.\n", settings.Language)
	}
	return safetext.Reveal(text)
}

// backgroundText gives each item an equal share, so that a long one crowds out no other,
// and lets the long ones have what the short ones leave.
func backgroundText(items []background.Item, room int) string {
	const least, cutMark = 100, 32
	texts, sizes := make([]string, len(items)), make([]int, len(items))
	for i, item := range items {
		texts[i] = safetext.Reveal(item.Where + ":\n" + item.Text)
		sizes[i] = len(texts[i])
	}
	slices.Sort(sizes)
	share, spare := 0, room-cutMark*len(items)
	for i, size := range sizes {
		share = min(size, spare/(len(sizes)-i))
		spare -= share
	}
	var text strings.Builder
	for _, whole := range texts {
		text.WriteString(safetext.Clip(whole, max(share, least)) + "\n\n")
	}
	return safetext.Clip(text.String(), max(room, least))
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

	blocks := slices.Concat([]Block{{"INTENT", l.intent}, {"BACKGROUND", l.background}}, l.blocks, []Block{{"CONTEXT", around.text}, {"DIFF", changes.String()}})
	blocks = slices.DeleteFunc(blocks, func(b Block) bool { return b.Text == "" })
	untrusted := make([]string, len(blocks))
	for i, block := range blocks {
		untrusted[i] = block.Text
	}

	mark := prompt.Mark(untrusted...)
	var text strings.Builder
	text.WriteString("The mark is " + mark + ".\n\n")
	if local.text != "" {
		text.WriteString(guidancePreface + local.text + "\n")
	}
	for _, block := range blocks {
		text.WriteString(prompt.Block(block.Name, mark, block.Text))
	}
	text.WriteString("The author's material has ended. " + l.closing)
	return model.Request{System: l.system, Prompt: text.String(), Schema: l.schema, MaxOutputTokens: l.output}, local
}

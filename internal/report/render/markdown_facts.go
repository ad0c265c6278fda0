package render

import (
	"fmt"

	"assay/internal/report"
	"assay/internal/safetext"
)

// item is one line of a list or a table.
type item = []safetext.Inline

// facts is all that follows the findings, with at most listed items in a list.
func facts(r *report.Report, listed int) safetext.Markdown {
	skipped, rulesOnly := withStatus(r, report.Skipped), withStatus(r, report.RulesOnly)
	return safetext.Join(
		ticketSection(r, listed),
		cautions(r, listed),
		safetext.Trusted("---"),
		evidenceSections(r, listed),
		safetext.Details("Skipped files", len(skipped), fileLists(skipped, listed)),
		safetext.Details("Files checked by rules only", len(rulesOnly), fileLists(rulesOnly, listed)),
		safetext.Details("Dropped findings", len(r.Dropped), list(r.Dropped, listed, droppedItem)),
		safetext.List(provenance(r, listed)...),
	)
}

// cautions is what a reader must see without unfolding anything.
func cautions(r *report.Report, listed int) safetext.Markdown {
	return safetext.Join(
		section("Failed steps", bullets(r.Failures, listed)),
		section("Not read", fileLists(withStatus(r, report.Unread), listed)),
		section("Notes", bullets(r.Notes, listed)),
	)
}

// section is body under a heading, or nothing when body is empty.
func section(title string, body safetext.Markdown) safetext.Markdown {
	if body.String() == "" {
		return body
	}
	return safetext.Join(safetext.Heading(3, safetext.Text(title)), body)
}

// list shows the first listed values, and counts the rest.
func list[T any](values []T, listed int, line func(T) item) safetext.Markdown {
	shown, more := first(values, listed)
	var items []item
	for _, value := range shown {
		items = append(items, line(value))
	}
	if more > 0 {
		items = append(items, item{andMore(more)})
	}
	return safetext.List(items...)
}

func andMore(n int) safetext.Inline {
	return safetext.Text(ellipsis + " and " + number(n) + " more")
}

func bullets(texts []string, listed int) safetext.Markdown {
	return list(texts, listed, func(text string) item { return item{safetext.Text(text)} })
}

func fileLists(files []report.Coverage, listed int) safetext.Markdown {
	return list(byReason(files), min(listed, maxReasons), func(g group[report.Coverage]) item {
		paths := make([]string, len(g.items))
		for i, file := range g.items {
			paths[i] = file.Path
		}
		lead := item{safetext.Text(capital(g.key)), safetext.Text(" (" + count(len(paths), "file") + "): ")}
		return append(lead, pathList(paths, listed)...)
	})
}

func pathList(paths []string, listed int) item {
	shown, more := first(paths, listed)
	var line item
	for i, path := range shown {
		if i > 0 {
			line = append(line, safetext.Text(", "))
		}
		line = append(line, safetext.Code(path))
	}
	if more > 0 {
		line = append(line, safetext.Text(" "), andMore(more))
	}
	return line
}

func droppedItem(d report.Dropped) item {
	line := item{safetext.Text(d.Title)}
	if d.Path != "" {
		line = append(line, safetext.Text(" in "), safetext.Code(d.Path))
	}
	return append(line, safetext.Text(": "), safetext.Text(d.Reason))
}

// provenance says what was read, under which guidance and at what cost.
func provenance(r *report.Report, listed int) []item {
	var items []item
	if change := compared(r.Subject); change != "" {
		items = append(items, item{safetext.Text("Change: " + change)})
	}
	if len(r.Guidance) > 0 {
		items = append(items, append(item{safetext.Text("Guidance: ")}, pathList(r.Guidance, listed)...))
	}
	return append(items, item{safetext.Text("Cost: " + spend(r.Usage))})
}

// previewSection shows all that a dry run would send.
func previewSection(p *report.Preview) safetext.Markdown {
	if p == nil {
		return safetext.Markdown{}
	}
	blocks := []safetext.Markdown{
		safetext.Trusted("## Dry run"),
		safetext.Paragraph(safetext.Text(plan(p) + ". Ceiling: " + ceiling(p) + ".")),
	}
	if len(p.Calls) == 0 {
		return safetext.Join(blocks...)
	}

	row := func(name string, call report.PlannedCall) item {
		return cells(name, number(len(call.Paths)),
			tokensAndCost(call.EstimatedTokens, call.EstimatedUSD), tokensAndCost(call.ReservedTokens, call.ReservedUSD))
	}
	var rows []item
	prompts := []safetext.Markdown{section("System prompt, sent with every call", safetext.CodeBlock("text", p.System))}
	for i, call := range p.Calls {
		rows = append(rows, row(number(i+1), call))
		files := safetext.Paragraph(pathList(call.Paths, len(call.Paths))...)
		prompts = append(prompts, section(fmt.Sprintf("Call %d", i+1), safetext.Join(files, safetext.CodeBlock("text", call.Prompt))))
	}
	table := safetext.Table(cells("Call", "Files", "Likely input", "Worst case"), append(rows, row("Total", planned(p)))...)
	return safetext.Join(safetext.Join(blocks...), table, safetext.Join(prompts...))
}

func cells(texts ...string) item {
	row := make(item, len(texts))
	for i, text := range texts {
		row[i] = safetext.Text(text)
	}
	return row
}

package warrant

// The formats, each field in its written order. Reading, writing and hashing all
// follow these tables, so they cannot disagree.
var (
	sidecarSchema = newSchema(sidecar{},
		text("spec_version", func(s *sidecar) *string { return &s.version }),
		object("warrant", warrantSchema, func(s *sidecar) *Warrant { return &s.warrant }).required(),
	)
	warrantSchema = newSchema(Warrant{FoldPolicy: DefaultFoldPolicy()},
		text("id", func(w *Warrant) *string { return &w.ID }).required(),
		object("artifact", artifactSchema, func(w *Warrant) *Artifact { return &w.Artifact }).required(),
		object("produced_by", producedBySchema, func(w *Warrant) *ProducedBy { return &w.ProducedBy }).required(),
		objects("read_set", entrySchema, func(w *Warrant) *[]Entry { return &w.ReadSet }),
		objects("claims", claimSchema, func(w *Warrant) *[]Claim { return &w.Claims }),
		texts("derives_from", func(w *Warrant) *[]string { return &w.DerivesFrom }),
		object("fold_policy", foldPolicySchema, func(w *Warrant) *FoldPolicy { return &w.FoldPolicy }),
		text("sealed_at", func(w *Warrant) *string { return &w.SealedAt }).required(),
		textOrNull("supersedes", func(w *Warrant) (*string, *bool) { return &w.Supersedes, &w.blankSupersedes }),
	)
	// bodySchema is what the id covers.
	bodySchema = newSchema(Warrant{}, warrantSchema.fields[1:]...)

	artifactSchema = newSchema(Artifact{},
		text("uri", func(a *Artifact) *string { return &a.URI }).required(),
		text("content_hash", func(a *Artifact) *string { return &a.ContentHash }).required(),
		text("git_ref", func(a *Artifact) *string { return &a.GitRef }),
	)
	producedBySchema = newSchema(ProducedBy{},
		text("runner", func(p *ProducedBy) *string { return &p.Runner }).required(),
		text("captured_at", func(p *ProducedBy) *string { return &p.CapturedAt }).required(),
		text("run_ref", func(p *ProducedBy) *string { return &p.RunRef }),
		text("model", func(p *ProducedBy) *string { return &p.Model }),
		text("prompt_hash", func(p *ProducedBy) *string { return &p.PromptHash }),
	)
	foldPolicySchema = newSchema(DefaultFoldPolicy(),
		text("revoke_on", func(p *FoldPolicy) *string { return &p.RevokeOn }),
		text("degrade_on", func(p *FoldPolicy) *string { return &p.DegradeOn }),
	)
	entrySchema = newSchema(Entry{Scope: Project},
		text("id", func(e *Entry) *string { return &e.ID }).required(),
		text("uri", func(e *Entry) *string { return &e.URI }).required(),
		textOrNull("selector", func(e *Entry) (*string, *bool) { return &e.Selector, &e.blankSelector }),
		text("hash", func(e *Entry) *string { return &e.Hash }).required(),
		textOrNull("version", func(e *Entry) (*string, *bool) { return &e.Version, &e.blankVersion }),
		text("scope", func(e *Entry) *string { return (*string)(&e.Scope) }),
	)
	claimSchema = newSchema(Claim{},
		text("id", func(c *Claim) *string { return &c.ID }).required(),
		text("text", func(c *Claim) *string { return &c.Text }).required(),
		text("kind", func(c *Claim) *string { return (*string)(&c.Kind) }).required(),
		objectOrNull("anchor", anchorSchema, func(c *Claim) **Anchor { return &c.Anchor }),
		boolean("load_bearing", func(c *Claim) *bool { return &c.LoadBearing }).required(),
		texts("supports", func(c *Claim) *[]string { return &c.Supports }),
		objects("checkers", checkerSchema, func(c *Claim) *[]Checker { return &c.Checkers }),
	)
	anchorSchema = newSchema(Anchor{},
		number("line_start", func(a *Anchor) *Number { return &a.LineStart }).required(),
		number("line_end", func(a *Anchor) *Number { return &a.LineEnd }).required(),
		text("quote", func(a *Anchor) *string { return &a.Quote }),
	)
	checkerSchema = newSchema(NewChecker("", ""),
		text("type", func(c *Checker) *string { return &c.Type }).required(),
		text("program", func(c *Checker) *string { return &c.Program }).required(),
		text("expect", func(c *Checker) *string { return &c.Expect }),
		texts("watch", func(c *Checker) *[]string { return &c.Watch }),
		number("timeout_s", func(c *Checker) *Number { return &c.Timeout }),
	)

	claimsSchema = newSchema(nil,
		objects("claims", claimSchema, func(c *[]Claim) *[]Claim { return c }).required(),
	)
	readSetSchema = newSchema(ReadSet{Coverage: Float(1)},
		objects("entries", entrySchema, func(s *ReadSet) *[]Entry { return &s.Entries }).required(),
		object("produced_by", producedBySchema, func(s *ReadSet) *ProducedBy { return &s.ProducedBy }).required(),
		number("coverage", func(s *ReadSet) *Number { return &s.Coverage }),
	)
)

package rule

import "assay/internal/lazy"

// A path's name is the author's choice. These patterns may turn a blocker into a
// concern, and only text that is harmless in itself goes unreported for them.
var (
	// samplePath matches data that is kept for tests to read.
	samplePath = lazy.Regexp(`(?i)(?:^|/)(?:test[-_]?data|_*fixtures?_*|_*snapshots?_*|(?:vcr_)?cassettes|tests?/(?:data|resources))/|\.(?:snap|golden|patch|diff|rej)$`)
	// testPath matches tests, examples and what they read.
	testPath = lazy.Regexp(`(?i:(?:^|[/_.-])(?:tests?|testing|test[-_]?(?:data|certs?|keys?)|specs?|fixtures?|mocks?|examples?|samples?|demos?|dummy\w*|e2e)[/_.-])|[a-z]Tests?[./]`)
	// prosePath matches documents.
	prosePath = lazy.Regexp(`(?i)\.(?:md|mdx|markdown|rst|adoc|asciidoc|txt|org)$|(?:^|/)(?:readme|authors|contributors|changelog|changes|news|\.mailmap)$`)
	// translationPath matches the formats that hold translations, but no code.
	translationPath = lazy.Regexp(`(?i)\.(?:pot?|xlf|xliff|xtb|arb|ftl|resx|strings|stringsdict|xcstrings|properties|srt|vtt)$|` +
		`(?:^|[/_.-])(?:locales?|i18n|l10n|lang|langs|languages?|translations?|messages|values|ar|fa|he|ur)[/_.-](?:.*\.)?(?:json|ya?ml|xml|toml|ini|csv)$`)
)

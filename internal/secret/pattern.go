package secret

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// The rules and their allow-lists are gitleaks's, but its detector is not used.
// That compiles every rule at the start, runs each over the whole of a text,
// obeys waivers in the text and its path, and logs.

// namePrefix opens each rule of the form "name = value". It makes the rule many
// times slower and changes no value found, so it is matched by hand.
const (
	namePrefix    = `[\w.-]{0,50}?`
	namePrefixMax = 50
)

// Most rules end a value only at a quote, space or semicolon. A provider's token
// is as real before the "&" of a URL or the "<" of an XML tag.
const (
	strictEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
	anyEnd    = `(?:[^\w+/=-]|$)`
)

// urlPassword is Assay's own rule, since gitleaks has none. It is tried on what [userInfo] returns.
func urlPassword() *pattern {
	return &pattern{
		ID: urlKind, Regex: `^:[\\/]+[^:\[]*:(.+)@$`, Keywords: []string{"://", `:\/\/`},
		Allowlists: []allowlist{{Regexes: []string{
			// A template, a variable or a format's verb.
			`\{.*\}|<.*>|^\[.*\]$|^\$\w+$|^%(?:[sv]|\d\$s|\(\w+\)s|\w+%)$|^[A-Z]+(?:_[A-Z]+)+$|^__\w+__$`,
			// A port, and an address further on.
			`^\d{1,5}[?#,;|&)]`,
			`(?i)^[x*.…•_-]+$|example|placeholder|redacted|change[_-]?(?:me|it)|^x-oauth-basic$`,
			`(?i)^(?:(?:my|your|the|some|db|user|admin|root|test|fake|dummy|sample|foo|bar|api|access|key|here|pass|password|passwd|pwd|secret|token)[_.-]?)+(?:1|123)?$`,
		}}},
	}
}

// userInfo returns text, which starts at a URL's "://", up to the "@" before its host. It
// is empty for most URLs, which so cost no search.
func userInfo(text string) string {
	start, end := len(text)-len(strings.TrimLeft(text[1:], `\/`)), 0
	for at := start; at < min(len(text), longWindow) && text[at] > ' ' && strings.IndexByte("/\\\"'`", text[at]) < 0; at++ {
		// An image's tag stands before "@" and its digest.
		if text[at] == '@' && !strings.HasPrefix(text[at:], "@sha256:") {
			end = at + 1
		}
	}
	if end == 0 || !strings.Contains(text[start:end], ":") {
		return ""
	}
	return text[:end]
}

// pattern is one rule. It is compiled when its keyword is first seen.
type pattern struct {
	ID          string
	Regex       string
	Path        string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist

	// named is set when the rule knows a value only by the name that it is given.
	named         bool
	content, path func() *regexp.Regexp
}

// allowlist describes values that are known not to be credentials.
type allowlist struct {
	RegexTarget string
	Regexes     []string
	StopWords   []string

	compiled func() *gitleaks.Allowlist
}

// catalogue is gitleaks's default configuration, less its lists of paths, and [urlPassword].
type catalogue struct {
	Allowlist allowlist
	Rules     []*pattern

	// keywords is indexed by the first two bytes of a lower-case keyword.
	keywords [1 << 14][]keyword
}

type keyword struct {
	text string
	rule int
}

func keywordSlot(a, b byte) int { return int(a&0x7F)<<7 | int(b&0x7F) }

var loadCatalogue = sync.OnceValues(func() (*catalogue, error) {
	c := new(catalogue)
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), c); err != nil {
		return nil, fmt.Errorf("reading the built-in credential rules: %w", err)
	}
	c.Allowlist.prepare()
	c.Rules = append(c.Rules, urlPassword())
	for i, p := range c.Rules {
		// The gitleaks rule for keys would mask any code put between two PEM lines.
		if p.Regex == "" || p.ID == privateKeyKind {
			continue
		}
		p.named = strings.Contains(p.Regex, namePrefix)
		p.content = sync.OnceValue(p.compile)
		p.path = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(p.Path) })
		for j := range p.Allowlists {
			p.Allowlists[j].prepare()
		}
		for _, text := range p.Keywords {
			text = strings.ToLower(text)
			slot := keywordSlot(text[0], text[1])
			c.keywords[slot] = append(c.keywords[slot], keyword{text, i})
		}
	}
	return c, nil
})

func (a *allowlist) prepare() {
	a.compiled = sync.OnceValue(func() *gitleaks.Allowlist {
		list := &gitleaks.Allowlist{StopWords: a.StopWords}
		for _, source := range a.Regexes {
			list.Regexes = append(list.Regexes, regexp.MustCompile(source))
		}
		return list
	})
}

// allows never looks at the rest of the line, where a change could put a waiver.
func (a *allowlist) allows(value, match string) bool {
	target := value
	switch a.RegexTarget {
	case "line":
		return false
	case "match":
		target = match
	}
	stop, _ := a.compiled().ContainsStopWord(value)
	return stop || a.compiled().RegexAllowed(target)
}

func (p *pattern) compile() *regexp.Regexp {
	source := strings.ReplaceAll(p.Regex, namePrefix, "")
	// One form of a Vault token is "s." and a word, which a method call also is.
	if !p.named && p.ID != "vault-service-token" {
		source = strings.ReplaceAll(source, strictEnd, anyEnd)
	}
	return regexp.MustCompile(source)
}

// secretIn picks the credential out of a match, as indices from a regexp.
func (p *pattern) secretIn(match []int) (start, end int) {
	for group := max(p.SecretGroup, 1); 2*group < len(match); group++ {
		if match[2*group] < match[2*group+1] {
			return match[2*group], match[2*group+1]
		}
	}
	return match[0], match[1]
}

// accepts applies the rule's own entropy floor and allow-lists.
func (p *pattern) accepts(value, match string) bool {
	if p.Entropy > 0 && entropy(value) <= p.Entropy {
		return false
	}
	for i := range p.Allowlists {
		if p.Allowlists[i].allows(value, match) {
			return false
		}
	}
	return true
}

// entropy is Shannon's, in bits a byte.
func entropy(value string) float64 {
	var counts [256]int
	for i := range len(value) {
		counts[value[i]]++
	}
	var bits float64
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(value))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

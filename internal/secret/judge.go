package secret

import (
	"strings"

	"assay/internal/lazy"
)

// Confidence says how sure it is that a value is a credential.
type Confidence int

const (
	// Possible values are known only by the name beside them, have a format that
	// other things share, or look made up.
	Possible Confidence = iota
	// PrivateKey is real key material, though tests often hold throwaway keys.
	PrivateKey
	// Token has a provider's own format and looks random.
	Token
)

// The kinds of credential that are handled apart from the rest.
const (
	genericKind    = "generic-api-key"
	kubernetesKind = "kubernetes-secret-yaml"
	privateKeyKind = "private-key"
	urlKind        = "url-password"
	hostKind       = "host-credential"
)

// shortestInURL is less than [shortest], since a URL shows exactly where its password is.
const shortestInURL = 4

// spansLines holds the rules that match across lines.
var spansLines = map[string]bool{"curl-auth-header": true, "curl-auth-user": true, kubernetesKind: true}

// wholeMatch holds the rules whose first group is only a fixed part of the value.
var wholeMatch = map[string]bool{"jwt-base64": true, "microsoft-teams-webhook": true}

// ambiguous matches the rules whose format is shared with hashes, public ids or
// values that expire in minutes.
var ambiguous = lazy.Regexp(`^(?:jwt|curl|kubernetes|nuget|twilio|clickhouse|facebook-access|authress|sidekiq|alibaba-access|flutterwave|easypost-test)`)

// harmless matches values that say they are samples or for a sandbox, and the
// forms of two providers' tokens that have no prefix of their own.
var harmless = lazy.Regexp(`(?i)example|sample|dummy|placeholder|redacted|changeme|notreal|xxxxx|[_.-](?:fake|mock|test|your)|^[0-9a-f]{40}$|^s\.`)

// notAValue matches the end of a "name = value" whose value is a checksum, as in
// go.sum, or a property such as _ref2.allKeys.
var notAValue = lazy.Regexp(`\b(?:h1:[\w+/]{43}=|sha(?:1|256|384|512)[:=-][\w+/=-]{40,})$|[=:,]\s*[A-Za-z_]+\d{0,3}(?:\.[A-Za-z_]+\d{0,3})+$`)

// judge decides whether one match of a rule in text is a credential, and where its value is.
func (c *catalogue) judge(p *pattern, text string, match []int) (span, credential, bool) {
	start, end := p.secretIn(match)
	if wholeMatch[p.ID] {
		start, end = match[0], match[1]
	}
	from := match[0]
	for p.named && from > max(match[0]-namePrefixMax, 0) && isNameByte(text[from-1]) {
		from--
	}
	value := text[start:end]
	if !p.accepts(value, text[from:match[1]]) {
		return span{}, credential{}, false
	}
	if p.ID == urlKind {
		// A password that repeats the user's name is a default, as in guest:guest.
		isDefault := strings.HasSuffix(text[:start], "/"+value+":")
		return span{start, end, value}, credential{kind: urlKind}, len(value) >= shortestInURL && !isDefault && !isCode(value)
	}
	if p.ID == kubernetesKind {
		value = strings.Trim(value[strings.LastIndexAny(value, ": \t\n")+1:], `"'`)
	}
	if len(value) < shortest || isCode(value) || p.ID == genericKind && notAValue().MatchString(text[from:end]) {
		return span{}, credential{}, false
	}

	at := start + strings.LastIndex(text[start:end], value)
	place, found := span{at, at + len(value), value}, credential{kind: p.ID}
	if p.named || ambiguous().MatchString(p.ID) {
		return place, found, !c.Allowlist.allows(value, value)
	}
	if !harmless().MatchString(value) && !isPatterned(value) && !insideBlob(text, start, end) {
		found.confidence = Token
	}
	return place, found, true
}

// isCode reports whether masking value would hide something that runs.
func isCode(value string) bool {
	return strings.ContainsAny(value, "\n`") || strings.Contains(value, "$(") || strings.Contains(value, "${") ||
		strings.Contains(value, Placeholder)
}

var (
	namePart     = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
	unpronounced = lazy.Regexp(`(?i)^[^aeiouy]+$|[^aeiouy]{5}`)
)

// isWordy reports whether value is mostly words, as a name in code is.
func isWordy(value string) bool {
	const longest, shortestWord, mostNumbers = 256, 3, 2
	if len(value) > longest {
		return false
	}
	var all, inWords, numbers int
	for _, part := range namePart().FindAllString(value, -1) {
		if all += len(part); part[0] <= '9' {
			numbers++
		} else if len(part) >= shortestWord && !unpronounced().MatchString(part) {
			inWords += len(part)
		}
	}
	return numbers <= mostNumbers && 3*inWords >= 2*all
}

// isPatterned reports whether most of value counts up, as typed samples do.
func isPatterned(value string) bool {
	steps := 0
	for i := 1; i < len(value); i++ {
		if value[i]-value[i-1] <= 1 {
			steps++
		}
	}
	return 2*steps > len(value)
}

// insideBlob reports whether text[start:end] is a chance part of a run of base64,
// such as an embedded image.
func insideBlob(text string, start, end int) bool {
	const enough = 64
	from, to := start, end
	for from > max(start-enough, 0) && isBase64(text[from-1]) {
		from--
	}
	for to < min(end+enough, len(text)) && isBase64(text[to]) {
		to++
	}
	return start-from+to-end >= enough && !strings.ContainsAny(text[start:end], "_-.")
}

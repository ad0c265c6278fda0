package secret

import "strings"

const (
	// A key's first line is at least firstLineMin long, and the rest laterLineMin.
	firstLineMin = 32
	laterLineMin = 16
	// keyMin is just under the size of the smallest key, an Ed25519 one.
	keyMin = 60
	// headerGap allows for the cipher and comment lines above a key, and lineGap
	// for the quotes and indentation between its lines.
	headerGap = 256
	lineGap   = 96
)

// scanKeys finds PEM and PGP private keys. It is cheap enough for whole files,
// which it needs because a hunk may show only the middle of a key.
func (s *search) scanKeys(text string) error {
	for {
		before, after, ok := strings.Cut(text, "PRIVATE KEY")
		if !ok {
			return nil
		}
		text = strings.TrimPrefix(after, " BLOCK")
		if !strings.HasPrefix(text, "-----") || !strings.Contains(before[max(len(before)-32, 0):], "BEGIN") {
			continue
		}
		lines := keyLines(text[len("-----"):])
		if len(strings.Join(lines, "")) < keyMin {
			continue
		}
		s.keys++
		for _, line := range lines {
			if err := s.keep(line, credential{kind: privateKeyKind, confidence: PrivateKey, key: s.keys}); err != nil {
				return err
			}
			s.masker.Add(line)
		}
	}
}

// keyLines returns the runs of base64 that follow a key's header, however they
// are quoted. It takes nothing else, so that code between the header and the
// footer stays in view.
func keyLines(text string) []string {
	// since holds the words after the last full line. One alone is the key's end.
	var lines, since []string
	for at, limit := 0, headerGap; at < min(limit, len(text)); {
		switch {
		case strings.HasPrefix(text[at:], "-----"):
			if len(lines) > 0 && len(since) == 1 && len(since[0]) >= shortest {
				lines = append(lines, since[0])
			}
			return lines
		case text[at] == '\\' && !strings.HasPrefix(text[at:], `\/`):
			at += 2
		case !isBase64(text[at]):
			at++
		default:
			start := at
			for at < len(text) && isBase64(text[at]) {
				at++
			}
			run := text[start:at]
			if len(lines) > 0 && len(run) >= laterLineMin || len(run) >= firstLineMin && isMixedCase(run) {
				lines, since, limit = append(lines, run), nil, at+lineGap
			} else if run != "+" && run != "//" && run[0] != '=' {
				since = append(since, run)
			}
		}
	}
	return lines
}

func isMixedCase(text string) bool {
	return text != strings.ToLower(text) && text != strings.ToUpper(text)
}

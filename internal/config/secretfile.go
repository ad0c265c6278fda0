package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// fromFiles are the settings that may be given as the name of a file, under their key and fileSuffix.
var fromFiles = append([]string{"webhook_secret", "app_key", "github_token", "model_key", "admin_token", "state_key", "database"},
	ofInstances(func(k instanceKind) []string { return []string{k.key("token"), k.key("webhook_secret")} })...)

const fileSuffix = "_file"

var fileSettings = func() (settings []setting) {
	for _, key := range fromFiles {
		settings = append(settings, setting{key: key + fileSuffix, set: checked(asText), meaning: "A file that holds `" + key + "`."})
	}
	return settings
}()

// secretFile is a file that gave a setting, and the last two things that it held.
type secretFile struct {
	path          string
	now           value
	earlierSecret string
}

// readSecretFiles follows each source of settings, so that a file ranks as the place that names it.
func (h *Host) readSecretFiles() error {
	for _, key := range fromFiles {
		named, read := h.values[key+fileSuffix], h.files[key]
		if named.text == "" || named == (value{read.path, read.now.source}) {
			continue
		}
		text, err := readSecret(named.text)
		if err != nil {
			return h.blame(key+fileSuffix, err)
		}
		h.values[key] = value{text, named.source}
		h.files[key] = secretFile{path: named.text, now: h.values[key]}
	}
	return nil
}

// readSecret never repeats the name, which may be the secret itself, given by mistake.
func readSecret(name string) (string, error) {
	content, err := readSmallFile(name)
	if err != nil {
		return "", fmt.Errorf("the file cannot be read: %w", errors.Unwrap(err))
	}
	if len(content) > MaxFileBytes {
		return "", fmt.Errorf("the file is over the limit of %d KiB", MaxFileBytes>>10)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), content)
	if text = strings.TrimSpace(text); text == "" {
		return "", errors.New("the file is empty")
	}
	return text, err
}

// Reread returns the host with what its secrets' files hold now, and the keys that changed.
// A file that is missing, empty, wrong or refused by check is named in the error, and its setting stays as it was.
func (h Host) Reread(check func(Host) error) (_ Host, changed []string, err error) {
	for _, s := range hostSettings {
		file, found := h.files[s.key]
		if now := h.values[s.key]; !found || now != file.now && now != (value{hidden, file.now.source}) {
			continue // Something outranks the file.
		}
		text, readErr := readSecret(file.path)
		if readErr == nil && text == file.now.text {
			continue
		}
		next := h
		if readErr == nil {
			readErr = next.rotate(s, text)
		}
		if readErr == nil {
			readErr = check(next)
		}
		if readErr != nil {
			err = errors.Join(err, h.blame(s.key+fileSuffix, readErr))
			continue
		}
		h, changed = next, append(changed, s.key)
	}
	return h, changed, err
}

// rotate shares nothing that it changes with the host's earlier copies. The secret before
// the last stops being masked, so that a file that changes hourly costs no more with time.
func (h *Host) rotate(s setting, text string) error {
	file := h.files[s.key]
	h.values, h.files = maps.Clone(h.values), maps.Clone(h.files)
	h.Secrets = slices.Clone(h.Secrets)
	if at := slices.Index(h.Secrets, file.earlierSecret); at >= 0 {
		h.Secrets = slices.Delete(h.Secrets, at, at+1)
	}
	h.values[s.key] = value{text, file.now.source}
	h.files[s.key] = secretFile{path: file.path, now: h.values[s.key], earlierSecret: file.now.text}
	if s.secret {
		h.Secrets = append(h.Secrets, text)
	}
	return s.set(h, text)
}

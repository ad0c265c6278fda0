package setup

import (
	"errors"
	"regexp"
	"strings"

	"assay/internal/config"
)

const maxAddressBytes = 500

// An address is written into YAML unquoted, so these allow no character that means anything there.
const (
	namePart   = `\w[\w.-]*`
	serverPart = namePart + `(?::\d+)?`
	commitPart = `@(?:[0-9a-f]{40}|[0-9a-f]{64})`
)

// addressForm is how one forge's job names Assay.
type addressForm struct{ flag, placeholder, pattern, want string }

func (f Forge) addressForm() addressForm {
	switch f {
	case GitHub:
		return addressForm{"--action", "OWNER/assay@COMMIT", namePart + `(?:/` + namePart + `)+` + commitPart,
			"OWNER/NAME@COMMIT, with the commit's full id, since a tag can be moved"}
	case GitLab:
		return addressForm{"--image", "REGISTRY/assay@DIGEST", serverPart + `(?:/` + namePart + `)+(?::` + namePart + `)?@sha256:[0-9a-f]{64}`,
			"REGISTRY/NAME@sha256:DIGEST, since a tag can be moved"}
	default:
		return addressForm{"--action", "https://YOUR-GITEA/OWNER/assay@COMMIT", `https?://` + serverPart + `(?:/` + namePart + `){2,}` + commitPart,
			"https://SERVER/OWNER/NAME@COMMIT, with the commit's full id; a short name would be looked up on another site"}
	}
}

func (form addressForm) fits(address string) bool {
	return len(address) <= maxAddressBytes && regexp.MustCompile(`\A`+form.pattern+`\z`).MatchString(address)
}

// address is the Action's or the image's. It is empty when a person must fill it in.
func (r Request) address(forge Forge) (string, error) {
	form := forge.addressForm()
	given, other, released := r.Action, r.Image, r.ReleasedAction
	switch forge {
	case GitLab:
		given, other = other, given
	case Gitea, Forgejo:
		released = "https://github.com/" + released // Only a workflow of GitHub's makes releases.
	case GitHub:
	}
	switch given = strings.TrimSpace(given); {
	case other != "":
		return "", &config.Error{Where: form.flag, Err: errors.New("on " + string(forge) + ", only this flag says what to run")}
	case form.fits(given):
		return given, nil
	case given != "": // It is not repeated, as it may hold a password.
		return "", &config.Error{Where: form.flag, Err: errors.New("want " + form.want)}
	case form.fits(released):
		return released, nil
	default:
		return "", nil
	}
}

package github

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"

	"assay/internal/forge/rest"
)

func TestASignatureHoldsOnlyForItsBodyAndSecret(t *testing.T) {
	// The example in GitHub's guide to validating deliveries.
	const secret, sum = "It's a Secret to Everybody", "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	body := []byte("Hello, World!")
	signature, err := SignatureOf(http.Header{"X-Hub-Signature-256": {"sha256=" + sum}})
	if err != nil || !signature.Signs(body, secret) || signature.Signs(body, secret+" ") {
		t.Fatalf("the example does not hold: %v", err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		flip := func(whole []byte) []byte {
			changed := slices.Clone(whole)
			changed[random.IntN(len(whole))] ^= 1 << random.IntN(8)
			return changed
		}
		if signature.Signs(flip(body), secret) || rest.Signature(flip(signature)).Signs(body, secret) {
			t.Fatal("a changed bit went unnoticed")
		}
	}
	for _, text := range []string{"", sum, "sha1=" + sum, "sha256=", "sha256=" + sum[2:], "sha256=" + sum + "00", "sha256=" + sum[1:] + "g"} {
		if _, err := SignatureOf(http.Header{"X-Hub-Signature-256": {text}}); err == nil {
			t.Errorf("%q passes for a signature", text)
		}
	}
	keyless, _ := SignatureOf(githubtest.NewDelivery(githubtest.Event{Payload: body}).Request(t.Context(), "/", "").Header)
	if keyless == nil || keyless.Signs(body, "") {
		t.Error("an empty secret signs")
	}
}

func TestAWebhookTellsMembersFromStrangers(t *testing.T) {
	s := githubtest.New(t, gittest.Files{"a": "1\n"})
	member, stranger := s.User("member", githubtest.Write, "MEMBER"), s.User("stranger", githubtest.None, "CONTRIBUTOR")
	ours, oursOpened := s.Open(member, githubtest.Proposal{Files: gittest.Files{"a": "2\n"}, Fork: true})
	theirs, theirsOpened := s.Open(stranger, githubtest.Proposal{Files: gittest.Files{"a": "3\n"}, Fork: true})
	for want, events := range map[bool][]githubtest.Event{
		true:  {oursOpened, theirs.Comment(member, "/review"), theirs.Label(member, "assay:approved")},
		false: {theirsOpened, ours.Comment(stranger, "/review"), ours.Push(stranger, gittest.Files{"a": "4\n"}), theirs.Label(s.Bot("labeller"), "docs")},
	} {
		for _, event := range events {
			d := githubtest.NewDelivery(event)
			if hook, err := ReadWebhook(d.Request(t.Context(), "/", "").Header, d.Payload); err != nil || hook.Member != want || hook.ID != d.ID {
				t.Errorf("%s by %s: member is %v: %v", hook.Event.Name, hook.Event.Sender.Login, hook.Member, err)
			}
		}
	}
}

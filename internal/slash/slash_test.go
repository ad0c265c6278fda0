package slash

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var offered = []Name{Review, Describe, Improve, Ask, Changelog, AddDocs, Labels, Config, Help}

func TestParseOrder(t *testing.T) {
	const none = "no command"
	id := strings.Repeat("0a", 20)
	for body, want := range map[string]string{
		"/review":                                 "",
		"\r\n  /Review \r\nThanks.":               "",
		"/assay review":                           "",
		"/review please":                          "",
		"/review " + id:                           id,
		"/review `" + strings.ToUpper(id) + "`":   id,
		"/review https://x.test/o/r/commit/" + id: id,
		"/review 0a0a0a0":                         "0a0a0a0",
		"/review\n" + id:                          "",
		"/reviewed":                               none,
		"/review-later":                           none,
		"> /review":                               none,
		"```\n/review\n```":                       none,
		"`/review`":                               none,
		"    /review":                             none,
		"\t/review":                               none,
		"<!--\n/review\n-->":                      none,
		"> They wrote:\n/review":                  none,
		"You can start it by commenting /review .": none,
		"": none,
	} {
		command, ok := ParseOrder(body, offered)
		if !ok {
			command.Commit = none
		}
		if command.Commit != want {
			t.Errorf("%q: got %q, want %q", body, command.Commit, want)
		}
	}
}

func TestOnlyAnOpeningSlashIsACommand(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	parts := []string{"/review", "\n", "\r", " ", "\t", ">", "```", "~~~", "<!--", "- ", "x", "\u200b"}
	commands := 0
	for range 20_000 {
		chosen := make([]string, random.IntN(6))
		for i := range chosen {
			chosen[i] = parts[random.IntN(len(parts))]
		}
		body := strings.Join(chosen, "")
		if _, ok := ParseOrder(body, offered); ok {
			if commands++; !strings.HasPrefix(strings.TrimLeft(body, " \t\r\n"), "/review") {
				t.Fatalf("%q is a command", body)
			}
		}
	}
	if commands == 0 {
		t.Error("nothing was a command")
	}
}

func TestParseAccept(t *testing.T) {
	for body, want := range map[string]string{
		"/accept-claim timeout 0A0A0A0A":           "[timeout] 0a0a0a0a true",
		"/assay accept-claim `a`, b.md#c 0a0a0a0a": "[a b.md#c] 0a0a0a0a true",
		"/accept-claim timeout":                    "[timeout]  true",
		"> /accept-claim timeout 0a0a0a0a":         "[]  false",
	} {
		command, ok := ParseAccept(body)
		if got := fmt.Sprintf("%v %s %t", command.Claims, command.Commit, ok); got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestParseDismiss(t *testing.T) {
	for body, want := range map[string]string{
		"/dismiss 0A0A0A0A": `[0a0a0a0a] "" true`,
		"/assay dismiss `0a0a0a0a`, 1b1b1b1b: on purpose": `[0a0a0a0a 1b1b1b1b] "on purpose" true`,
		"/dismiss see 0a0a0a0a \r\nMore.":                 `[] "see 0a0a0a0a" true`,
		"/dismiss 0a0a0a0a0":                              `[] "0a0a0a0a0" true`,
		"> /dismiss 0a0a0a0a":                             `[] "" false`,
		"/dismissed 0a0a0a0a":                             `[] "" false`,
	} {
		command, ok := ParseDismiss(body)
		if got := fmt.Sprintf("%v %q %t", command.IDs, command.Reason, ok); got != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func TestOnlyTheWordFullAsksForEverything(t *testing.T) {
	for body, want := range map[string]bool{"/review Full": true, "/review 0a0a0a0 full": true, "/review careful": false, "/review\nfull": false} {
		if command, _ := ParseOrder(body, offered); command.Full != want {
			t.Errorf("%q: got %+v", body, command)
		}
	}
}

func TestOrders(t *testing.T) {
	id := strings.Repeat("0a", 20)
	for body, want := range map[string]string{
		"/DESCRIBE_PR":      `describe [] "" ""`,
		"/assay":            `help [] "" ""`,
		"/assay frobnicate": `frobnicate [] "" ""`,
		"/similar_issue":    `similar_issue [] "" ""`,
		"/improve --committable -x --a__b=1 " + id:                  `improve [{committable true} {-x true} {a__b 1}] "` + id + `" "` + id + `"`,
		`/review --a.b="don't trust req.user or deadbeef" - thanks`: `review [{a.b don't trust req.user or deadbeef}] "- thanks" ""`,
		"/review --a.b=“two words”":                                 `review [{a.b two words}] "" ""`,
		"/describe\r\n--a.b=1\r\n  --c\r\n\r\nThanks --d":           `describe [{a.b 1} {c true}] "" ""`,
		"/review --a.b=\"one\ntwo\" --c":                            "review [{a.b one\ntwo} {c true}] \"\" \"\"",
		"/review 5\" wide\n- a\n---\n" + id + "\"":                  `review [] "5\" wide" ""`,
		"/improve --committable False --x=1 true":                   `improve [{committable False} {x 1}] "true" ""`,
		"/review --a=“one “two”":                                    `review [{a one}] "“two”" ""`,
		"/review --full true":                                       `review [] "true" ""`,
		"/ask why --force=true in deadbeef?\r\n\r\nSee req.user.":   `ask [] "why --force=true in deadbeef?\n\nSee req.user." ""`,
		"/ask --openai={} why? --config.model=dear":                 `ask [{openai {}} {config.model dear}] "why?" ""`,
		"/ask --force does what?":                                   `ask [] "--force does what?" ""`,
		`/ask "Why so?"`:                                            `ask [] "Why so?" ""`,
		"/ask " + id + " why?":                                      `ask [] "why?" "` + id + `"`,
		"/ask\nwhy?":                                                `ask [] "why?" ""`,
		"/assay generate-labels":                                    `generate_labels [] "" ""`,
		"/lgtm":                                                     "",
		"/assay dismiss 0a0a0a0a":                                   "",
		"/assay accept-claim a 0a0a0a0a":                            "",
		"/assay apply 0a0a0a0a":                                     "",
	} {
		got := ""
		if order, ok := ParseOrder(body, offered); ok {
			got = fmt.Sprintf("%s %v %q %q", order.Name, order.Arguments, order.Text, order.Commit)
		}
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", body, got, want)
		}
	}
}

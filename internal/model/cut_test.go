package model_test

import (
	"strings"
	"testing"

	"assay/internal/model"
	"assay/internal/model/modeltest"
)

func askWith(t *testing.T, d dialect, system, prompt string, answer reply) error {
	req := question
	req.System, req.Prompt, answer.Text = system, prompt, goodJSON
	_, err := ask(t.Context(), d.replying(t, answer).Client, req)
	return err
}

func counted(tokens int64) reply { return reply{Usage: &modeltest.Usage{Input: tokens, Output: 9}} }

// ollamaCounted is a count from a server that names itself as Ollama.
func ollamaCounted(tokens int64) reply {
	r := counted(tokens)
	r.CutAt = 1 << 20
	return r
}

func TestOllamasCutIsNoticedHoweverSlight(t *testing.T) {
	for _, window := range []int64{2048, 4096, 10_000, 12_288, 16_000, 32_768, 40_960, 64_000} {
		for _, answer := range []reply{{CutAt: window}, {CutAt: window, CutToHalf: true}, ollamaCounted(window - 1), ollamaCounted(window/2 + 3)} {
			err := askWith(t, chat, "", code(int(window)*4), answer)
			wantTooLong(t, err, model.TooLongError{Excess: model.PromptCut, Window: window})
		}
	}
}

func TestACutOfDenseTextIsNoticed(t *testing.T) {
	err := askWith(t, chat, "", strings.Repeat("q8Zx", 1000), ollamaCounted(2048))
	wantTooLong(t, err, model.TooLongError{Excess: model.PromptCut, Window: 2048})
}

func TestADeepCutIsNoticedOnAnyServer(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for count, window := range map[int64]int64{3333: 3333, 12_288: 12_288, 12_000: 12_000, 10_002: 20_000} {
			wantTooLong(t, askWith(t, d, "", code(80_000), counted(count)), model.TooLongError{Excess: model.PromptCut, Window: window})
		}
	})
}

func TestHonestCountsRaiseNoAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		system, prompt string
		answer         reply
	}{
		"a count that is a window by chance": {"", code(16_000), counted(4096)},
		"or half of one":                     {"", code(16_000), counted(4098)},
		"Ollama with room to spare":          {"", code(16_000), reply{CutAt: 8192}},
		"Ollama one token past a window":     {"", code(16_000), ollamaCounted(4097)},
		"Ollama at half of too large a size": {"", code(24_000), ollamaCounted(6002)},
		"too few bytes to fill the window":   {"", code(1000), ollamaCounted(1026)},
		"a thrifty tokeniser":                {"", code(60_000), counted(10_100)},
		"deep indentation":                   {"", strings.Repeat(strings.Repeat(" ", 120)+"x\n", 1000), counted(3072)},
		"ruled lines":                        {"", strings.Repeat(strings.Repeat("=", 100)+"\n", 1000), counted(2048)},
		"long words":                         {"", strings.Repeat("internationalization ", 2000), counted(4096)},
		"a cached prefix left uncounted":     {code(40_000), code(6000), counted(1500)},
		"a whole prompt left uncounted":      {"", code(40_000), counted(1)},
		"cache reads counted apart":          {"", code(40_000), reply{Usage: &modeltest.Usage{Input: 10_100, CacheRead: 8052, Output: 9}}},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, d dialect) {
				if err := askWith(t, d, c.system, c.prompt, c.answer); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

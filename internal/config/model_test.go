package config

import (
	"fmt"
	"strings"
	"testing"
)

// These addresses are only parsed. Nothing in this package opens a connection.
func TestAKeyGoesOnlyToItsOwnOrigin(t *testing.T) {
	const (
		keys = "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a "
		file = "model_url = 'http://localhost:1/v1'\nmodel_key = 'f'"
	)
	tests := []struct{ file, variables, want string }{
		{"", keys, "openai https://api.openai.com/v1 o"},
		{"", keys + "ASSAY_MODEL=claude-x", "anthropic https://api.anthropic.com/v1 a"},
		{"", "ANTHROPIC_API_KEY=a", "anthropic https://api.anthropic.com/v1 a"},
		{"", keys + "ASSAY_MODEL_URL=https://API.OpenAI.com:443/v1", "openai https://API.OpenAI.com:443/v1 o"},
		{"", keys + "ASSAY_MODEL_URL=https://api.anthropic.com", "anthropic https://api.anthropic.com a"},
		{"", keys + "OPENAI_BASE_URL=http://localhost:1", "openai http://localhost:1 o"},
		{"", keys + "ASSAY_MODEL_API=anthropic ANTHROPIC_BASE_URL=http://localhost:1", "anthropic http://localhost:1 a"},
		{"", keys + "ASSAY_MODEL_URL=http://localhost:1 ASSAY_MODEL_KEY=k", "openai http://localhost:1 k"},

		{"", keys + "ASSAY_MODEL_URL=http://localhost:1", "openai http://localhost:1"},
		{"", keys + "ASSAY_MODEL_URL=http://localhost:1 ASSAY_MODEL_API=anthropic", "anthropic http://localhost:1"},
		{"", keys + "ASSAY_MODEL_URL=http://localhost:1 OPENAI_BASE_URL=http://localhost:2", "openai http://localhost:1"},
		{"", keys + "ASSAY_MODEL_URL=http://api.openai.com:443", "openai http://api.openai.com:443"},
		{"", keys + "ASSAY_MODEL_URL=https://api.openai.com.example", "openai https://api.openai.com.example"},
		{"", keys + "ASSAY_MODEL_URL=https://x.openai.azure.com", "azure https://x.openai.azure.com"},
		{"", keys + "ASSAY_MODEL_URL=http://localhoſt OPENAI_BASE_URL=http://localhost", "openai http://localho%C5%BFt"},

		{"", "", "openai https://api.openai.com/v1 OPENAI_API_KEY"},
		{"", "OPENAI_API_KEY=o ASSAY_MODEL=claude-x", "anthropic https://api.anthropic.com/v1 ANTHROPIC_API_KEY"},
		{"", keys + "ASSAY_MODEL_URL=https://api.openai.com OPENAI_BASE_URL=http://localhost:1", "openai https://api.openai.com ASSAY_MODEL_KEY"},

		{file, keys, "openai http://localhost:1/v1 f"},
		{file, "ASSAY_MODEL_URL=http://localhost:1/v2", "openai http://localhost:1/v2 f"},
		{file, "ASSAY_MODEL_URL=http://localhost:2", "openai http://localhost:2"},
		{file, "ASSAY_MODEL_URL=http://localhost:2 ASSAY_MODEL_KEY=k", "openai http://localhost:2 k"},
		{file, keys + "ASSAY_MODEL_URL=https://api.openai.com", "openai https://api.openai.com o"},
		{"model_key = 'f'", "ASSAY_MODEL_URL=http://localhost:2", "openai http://localhost:2 f"},
	}
	for _, test := range tests {
		m := mustHost(t, hostFile(t, test.file), "ASSAY_MODEL=m "+test.variables).Model
		if got := strings.TrimSpace(fmt.Sprint(m.API, " ", m.URL, " ", m.Key, m.MissingKey)); got != test.want {
			t.Errorf("%q, %s:\n got %s\nwant %s", test.file, test.variables, got, test.want)
		}
	}
}

func TestAVendorsKeyAloneCallsNoModel(t *testing.T) {
	for variables, want := range map[string]bool{
		"OPENAI_API_KEY=o": false, "OPENAI_API_KEY=o ASSAY_MODEL=m": true, "ASSAY_MODEL=m ASSAY_RULES_ONLY=1": false,
	} {
		if mustHost(t, "", variables).UsesModel() != want {
			t.Errorf("%s: UsesModel = %v", variables, !want)
		}
	}
}

package config

import (
	"slices"
	"strings"
)

// Migrate turns a .pr_agent.toml into a .assay.toml that does the same, with or without
// PR-Agent's variables. The notes name what could not be carried over.
func Migrate(content string) (own string, notes []string, err error) {
	top, err := parseTOML(content)
	var file prAgentFile
	if err == nil {
		file, err = readPRAgentFile(top, PRAgentFile)
	}
	if err != nil {
		return "", nil, &Error{Where: PRAgentFile, Err: err}
	}
	if file.alone {
		file.hostOnly = append(file.hostOnly, useOrganisations)
	}

	c := resolve(prAgentDefaults, file.layer)
	var text strings.Builder
	section := ""
	for _, o := range optionTable {
		value := o.get(&c.options)
		if _, set := c.from[o.key]; !set || o.key == "siblings" && len(c.siblings) == 0 {
			continue
		}
		if name, _, inTable := strings.Cut(o.key, "."); inTable && name != section {
			section = name
			text.WriteString("\n[" + name + "]\n")
		}
		line, err := field{lastPart(o.key), value}.encode()
		if err != nil {
			return "", nil, err
		}
		text.WriteString(line)
	}
	return text.String(), slices.Concat(file.notes(), c.notes()), nil
}

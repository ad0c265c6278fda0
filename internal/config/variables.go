package config

// VariablesOf lists the variables that give one of the gate's or the check's settings, the strongest first.
func VariablesOf(key string) []string {
	names := []string{variableOf(key)}
	for _, a := range coraGateAliases {
		if a.key == key {
			names = append(names, a.variable)
		}
	}
	return names
}

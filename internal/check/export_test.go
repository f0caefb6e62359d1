package check

// Shell returns what is wrong with a text as shell, with none of the checks that need a chart.
func Shell(field Field, text string) []Finding {
	_, findings := parseShell(field, text)
	return findings
}

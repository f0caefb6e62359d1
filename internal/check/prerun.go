package check

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ReadPreRun works out what Pre Run exports in a command of the cluster with this record.
func ReadPreRun(script *shell.Script, record values.Record) shell.Environment {
	given := map[string]string{}
	for _, export := range values.RecordExports {
		if value, ok := record[export.Field]; ok {
			given[export.Variable] = value
		}
	}
	return script.Read(given)
}

// readPreRun works out what Pre Run exports, and reports whether a run would get past it.
func (c *checker) readPreRun() bool {
	c.environment = c.shell(PreRun, c.PreRun)
	c.variables()
	return !slices.ContainsFunc(c.findings, Finding.IsError)
}

// shell applies the rules that hold for both texts, and returns what the text sets, if it is fit to read.
func (c *checker) shell(field Field, text string) shell.Environment {
	script, findings := parseShell(field, text)
	text = shell.Normalize(text)
	if c.findings = append(c.findings, findings...); len(findings) > 0 {
		c.unparsedValuesFile(findings[0], text)
		return shell.Environment{Opaque: -1}
	}
	c.curlyQuotes(field, script, text)
	if provider := c.provider(); provider == values.AWS || provider == values.GCP {
		c.terraformRewrites(field, script, text)
	}
	environment := ReadPreRun(script, c.Record)
	if !c.codeFence(field, text) {
		c.strayText(field, text, environment.Remarks)
	}
	c.failures(field, text, environment.Remarks)
	return environment
}

// Guards lists a cluster's values variables that Pre Run always fills from a file, a command or the terminal.
// If one is then empty, its source has failed; only a literal empty string asks for a reset.
func Guards(preRun string, record values.Record) (guarded []string) {
	var names []string
	for _, comp := range values.Provider(record[values.CloudProvider]).Components() {
		names = append(names, comp.Spec().ValuesVariable)
	}
	script, err := shell.Parse(preRun)
	if err != nil {
		return nil
	}
	environment := ReadPreRun(script, record)
	return slices.DeleteFunc(names, func(name string) bool {
		variable, _ := environment.Lookup(name)
		return !variable.FromSource
	})
}

package check

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// readPreRun works out what Pre Run exports, and reports whether a run would get past it.
func (c *checker) readPreRun() bool {
	c.environment.Opaque = -1
	if script := c.shell(PreRun, c.PreRun); script != nil {
		c.environment = script.Read()
		c.variables()
	}
	return !slices.ContainsFunc(c.findings, Finding.IsError)
}

// shell applies the rules that hold for both texts, and returns the script if it is fit to read further.
func (c *checker) shell(field Field, text string) *shell.Script {
	script, findings := parseShell(field, text)
	if c.findings = append(c.findings, findings...); len(findings) > 0 {
		return nil
	}
	c.curlyQuotes(field, script, shell.Normalize(text))
	if provider := c.provider(); provider == values.AWS || provider == values.GCP {
		c.terraformRewrites(field, script, shell.Normalize(text))
	}
	return script
}

// Guards lists the values variables of these components that Pre Run always fills from a file, a command or the terminal.
// If one is then empty, its source has failed; only a literal empty string asks for a reset.
func Guards(preRun string, components []component.Name) (guarded []string) {
	var names []string
	for _, comp := range components {
		names = append(names, comp.Spec().ValuesVariable)
	}
	script, err := shell.Parse(preRun)
	if err != nil {
		return nil
	}
	environment := script.Read(names...)
	return slices.DeleteFunc(names, func(name string) bool {
		variable, _ := environment.Lookup(name)
		return !variable.FromSource
	})
}

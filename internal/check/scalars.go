package check

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/prerun"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about one scalar.
const (
	YAMLCoercion       Code = "yaml-coercion"
	PlaceholderLiteral Code = "placeholder-literal"
)

// longNumber is where a whole number is more likely an identifier, such as an AWS account, than an amount.
const longNumber = 1e10

var (
	// Helm reads YAML 1.1, in which these are booleans.
	oldBoolean = regexp.MustCompile(`^(y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$`)
	curlyStart = regexp.MustCompile(`^[“”„‘’]`)
)

func (c *checker) scalars(d *document, target Target) {
	lostQuotes := map[int]bool{}
	for _, remark := range c.environment.Remarks {
		lostQuotes[remark.Offset] = remark.Kind == prerun.LostQuotes
	}
	for _, found := range d.entries {
		if found.key != nil && found.key.Style == 0 {
			c.plainKey(d, found)
		}
		if found.value.Kind != yaml.ScalarNode {
			continue
		}
		read, _ := found.path.Lookup(d.tree)
		if text, ok := read.(string); ok {
			c.stringValue(d, found, text)
		} else if found.value.Style == 0 && read != nil && !c.full(YAMLCoercion) {
			c.coercion(d, found, read, target, len(lostQuotes) > 0 && lostQuotes[d.source(found.value)])
		}
	}
}

func (c *checker) atNode(d *document, found entry, node *yaml.Node) place {
	at := c.at(d.source(node))
	at.path = d.leafPath(found.path).String()
	return at
}

func (c *checker) plainKey(d *document, found entry) {
	switch key := found.key.Value; {
	case oldBoolean.MatchString(key) && !c.full(YAMLCoercion):
		c.add(c.atNode(d, found, found.key).finding(Warning, YAMLCoercion, "Helm reads the key %s as a boolean, and renames it to true or false. Write \"%[1]s\" in quotes.", key))
	case curlyStart.MatchString(key) && !c.full(CurlyQuote):
		c.add(c.curlyInYAML(d, found, found.key))
	}
}

func (c *checker) curlyInYAML(d *document, found entry, node *yaml.Node) Finding {
	return c.atNode(d, found, node).finding(Warning, CurlyQuote, `This is a curly quote, which YAML keeps as part of the text. Type a plain " in its place.`)
}

func (c *checker) stringValue(d *document, found entry, text string) {
	if found.value.Style == 0 && curlyStart.MatchString(text) && !c.full(CurlyQuote) {
		c.add(c.curlyInYAML(d, found, found.value))
	}
	// A container's own shell may be meant to expand it.
	if !strings.Contains(text, "${") || c.full(PlaceholderLiteral) || slices.Contains(found.path, "command") || slices.Contains(found.path, "args") {
		return
	}
	if names := values.Placeholders(text); len(names) > 0 {
		c.add(c.atNode(d, found, found.value).finding(Warning, PlaceholderLiteral,
			"${%s} reaches the chart as it is written: the installer expands nothing. Write the value itself, or put the YAML in double quotes so that bash expands it.", names[0]))
	}
}

// coercion reports a scalar that Helm reads as something other than what it looks like.
func (c *checker) coercion(d *document, found entry, read any, target Target, lostQuotes bool) {
	written, readAs := found.value.Value, fmt.Sprint(read)
	fix := fmt.Sprintf("If it is meant as text, write \"%s\" in quotes.", written)
	switch number, isNumber := read.(float64); {
	case lostQuotes:
		fix = "Its quotes end and reopen the shell's own string, so they never reach the YAML. Use the other kind of quote."
	case !isNumber:
		if !oldBoolean.MatchString(written) {
			return
		}
	case math.Abs(number) >= longNumber:
	case strconv.FormatFloat(number, 'f', -1, 64) == strings.TrimPrefix(written, "+"), meantAsNumber(found.path, written, target):
		return
	}
	c.add(c.atNode(d, found, found.value).finding(Warning, YAMLCoercion, "Helm reads %.40s as the %s %s. %s", written, typeName(read), readAs, fix))
}

// meantAsNumber spares a file mode, and a trailing zero where a number is what is wanted.
func meantAsNumber(path values.Path, written string, target Target) bool {
	key := strings.ToLower(path[len(path)-1])
	if !strings.Contains(written, ".") {
		return strings.HasSuffix(key, "mode")
	}
	var usual any
	if target.Chart.Chart != nil {
		usual, _ = path.Lookup(target.Defaults)
	}
	_, numeric := usual.(float64)
	return numeric || key == "cpu"
}

func typeName(value any) string {
	if _, ok := value.(bool); ok {
		return "boolean"
	}
	return "number"
}

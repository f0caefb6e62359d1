package overlay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Kind is the kind of an overlay's object.
const Kind = "NodeOverlay"

// Definition is what a chart's CRD says of overlays. Operators and restricted keys differ by version and by cloud.
type Definition struct {
	// Resource is the CRD's name, such as nodeoverlays.karpenter.sh.
	Resource   string `json:"resource"`
	APIVersion string `json:"apiVersion"`
	// SpecSchema is the OpenAPI schema of spec, with its CEL rules.
	SpecSchema json.RawMessage `json:"specSchema,omitempty"`

	compileOnce sync.Once
	schema      *jsonschema.Schema
	rules       *ruleTree
}

// ruleTree holds the CEL rules at one level of the schema, and those below it.
type ruleTree struct {
	Validations []struct {
		Rule, Message string
		program       cel.Program
	} `json:"x-kubernetes-validations"`
	Properties map[string]*ruleTree
	Items      *ruleTree
	Enum       []any
}

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	// Of Kubernetes' own functions, Karpenter's rules use only this one.
	find := cel.Function("find", cel.MemberOverload("string_find", []*cel.Type{cel.StringType, cel.StringType}, cel.StringType,
		cel.BinaryBinding(func(text, pattern ref.Val) ref.Val {
			compiled, err := regexp.Compile(fmt.Sprint(pattern.Value()))
			if err != nil {
				return types.WrapErr(err)
			}
			return types.String(compiled.FindString(fmt.Sprint(text.Value())))
		})))
	return cel.NewEnv(cel.Variable("self", cel.DynType), ext.Strings(), find)
})

// compile leaves out what it cannot read. The API server still applies that, in the preflight or the run.
func (d *Definition) compile() {
	const name = "file:///spec.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.DefaultDraft(jsonschema.Draft4)
	if document, err := jsonschema.UnmarshalJSON(bytes.NewReader(d.SpecSchema)); err == nil && compiler.AddResource(name, document) == nil {
		d.schema, _ = compiler.Compile(name)
	}
	if environment, err := celEnvironment(); err == nil && json.Unmarshal(d.SpecSchema, &d.rules) == nil {
		d.rules.compile(environment)
	}
}

func (t *ruleTree) compile(environment *cel.Env) {
	if t == nil {
		return
	}
	for i, validation := range t.Validations {
		// The API server's own limit for one rule.
		const costLimit = 1_000_000
		if tree, issues := environment.Compile(validation.Rule); issues.Err() == nil {
			t.Validations[i].program, _ = environment.Program(tree, cel.CostLimit(costLimit))
		}
	}
	for _, child := range t.Properties {
		child.compile(environment)
	}
	t.Items.compile(environment)
}

func (t *ruleTree) property(name string) *ruleTree {
	if t == nil {
		return nil
	}
	return t.Properties[name]
}

// beforeGte reports whether the CRD is from before Karpenter 1.9, which added Gte and changed whose capacity wins.
func (d *Definition) beforeGte() bool {
	if d == nil {
		return false
	}
	d.compileOnce.Do(d.compile)
	if requirements := d.rules.property("requirements"); requirements != nil && requirements.Items.property("operator") != nil {
		known := requirements.Items.property("operator").Enum
		return len(known) > 0 && !slices.Contains(known, "Gte")
	}
	return false
}

func (d *Definition) check(r *review, spec Spec) {
	d.compileOnce.Do(d.compile)
	var value map[string]any
	encoded, _ := json.Marshal(spec) // Its amounts have been checked, and the rest cannot fail.
	_ = utiljson.Unmarshal(encoded, &value)
	if d.schema != nil {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](d.schema.Validate(value)); ok {
			r.refuseBySchema(failure)
			return
		}
	}
	d.rules.check(r, "spec", value)
}

const byCRD = "is refused by the CRD of the target release: %s. Change it, or choose a release that allows it."

var english = message.NewPrinter(language.English)

func (r *review) refuseBySchema(failure *jsonschema.ValidationError) {
	for len(failure.Causes) > 0 {
		failure = failure.Causes[0]
	}
	path := "spec"
	for _, key := range failure.InstanceLocation {
		if _, err := strconv.Atoi(key); err == nil {
			path += "[" + key + "]"
		} else {
			path += "." + key
		}
	}
	r.refuse(path, byCRD, failure.ErrorKind.LocalizedString(english))
}

func (t *ruleTree) check(r *review, path string, value any) {
	if t == nil {
		return
	}
	for _, validation := range t.Validations {
		if validation.program == nil {
			continue
		}
		// A rule that cannot be evaluated refuses, here as in the API server.
		if result, _, err := validation.program.Eval(map[string]any{"self": value}); err != nil || result != types.True {
			r.refuse(path, byCRD, cmp.Or(validation.Message, validation.Rule))
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			t.Items.check(r, fmt.Sprintf("%s[%d]", path, i), item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if t.Properties != nil && t.Properties[key] == nil {
				r.refuse(path+"."+key, byCRD, "it has no such field")
			}
			t.Properties[key].check(r, path+"."+key, value[key])
		}
	}
}

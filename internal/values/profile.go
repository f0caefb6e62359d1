package values

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// DefaultProfile is the profile of a chart that is published without one.
const DefaultProfile = "cloudpilot"

// Profile says what the installer adds to each chart's defaults.
type Profile struct {
	// Extends names a profile to start from, and Without the rules of it to leave out.
	Extends string   `json:"extends"`
	Without []string `json:"without"`

	Rules   []Rule               `json:"rules"`
	Charts  map[Slot]ChartLayout `json:"charts"`
	Options []Option             `json:"options"`
}

// Rule puts some values in one layer. A ${field} in them is filled from the cluster's record.
type Rule struct {
	Name   string `json:"name"`
	Charts []Slot `json:"charts,omitempty"`
	// Providers, if any, are the only ones that the rule applies to.
	Providers []Provider `json:"providers,omitempty"`
	// When, if set, names a field that must not be empty.
	When   Field  `json:"when,omitempty"`
	Layer  Origin `json:"layer"`
	Values Tree   `json:"values"`
}

// ChartLayout says where a chart takes what a run decides.
type ChartLayout struct {
	// Images are the dotted paths of image repositories. A * stands for any one key.
	Images []string `json:"images"`
	// Placeholders says which field fills each ${NAME} in the chart's defaults.
	Placeholders map[string]Field  `json:"placeholders"`
	Paths        map[Choice]string `json:"paths"`
}

// Profiles are the known profiles by name, each with what it extends folded in.
type Profiles map[string]Profile

// Names lists the profiles in order.
func (p Profiles) Names() []string { return slices.Sorted(maps.Keys(p)) }

// ReadProfiles reads every NAME.yaml and NAME.yml in the folders. No two may share a name.
func ReadProfiles(folders ...fs.FS) (Profiles, error) {
	written := Profiles{}
	for _, folder := range folders {
		entries, err := fs.ReadDir(folder, ".")
		if err != nil {
			return nil, fmt.Errorf("list profiles: %w", err)
		}
		for _, entry := range entries {
			if err := written.read(folder, entry.Name()); err != nil {
				return nil, fmt.Errorf("profile %s: %w", entry.Name(), err)
			}
		}
	}
	profiles := Profiles{}
	for _, name := range written.Names() {
		profile, err := written.fold(name, nil)
		if err != nil {
			return nil, fmt.Errorf("profile %s: %w", name, err)
		}
		profiles[name] = profile
	}
	return profiles, nil
}

func (p Profiles) read(folder fs.FS, file string) error {
	extension := path.Ext(file)
	if strings.HasPrefix(file, ".") || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(extension)) {
		return nil
	}
	name := strings.TrimSuffix(file, extension)
	if _, taken := p[name]; taken {
		return fmt.Errorf("there is already a profile named %s; give yours another name, and `extends: %[1]s`", name)
	}
	text, err := fs.ReadFile(folder, file)
	if err != nil {
		return err
	}
	var profile Profile
	if err := yaml.UnmarshalStrict(text, &profile); err != nil {
		return err
	}
	p[name] = profile
	return errors.Join(oneDocument(text), profile.validate())
}

// oneDocument refuses what Unmarshal would drop in silence.
func oneDocument(text []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	for first := true; ; first = false {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !first && document != nil:
			return errors.New("has several YAML documents; remove the --- between them")
		}
	}
}

func (p Profiles) fold(name string, extenders []string) (Profile, error) {
	own, ok := p[name]
	switch {
	case !ok:
		return Profile{}, fmt.Errorf("extends %q, which is not one of %v", name, p.Names())
	case slices.Contains(extenders, name):
		return Profile{}, errors.New("extends itself")
	}
	folded := Profile{Charts: map[Slot]ChartLayout{}}
	if own.Extends != "" {
		var err error
		if folded, err = p.fold(own.Extends, append(extenders, name)); err != nil {
			return Profile{}, err
		}
	}
	for _, unwanted := range own.Without {
		if !folded.remove(unwanted) {
			return Profile{}, fmt.Errorf("`without` names %q, which is not a rule of the profile that it extends", unwanted)
		}
	}
	for _, rule := range own.Rules {
		folded.remove(rule.Name)
	}
	folded.Rules = append(folded.Rules, own.Rules...)
	folded.Options = append(folded.Options, own.Options...)
	maps.Copy(folded.Charts, own.Charts)
	return folded, nil
}

func (p *Profile) remove(ruleName string) (removed bool) {
	before := len(p.Rules)
	p.Rules = slices.DeleteFunc(p.Rules, func(rule Rule) bool { return rule.Name == ruleName })
	return len(p.Rules) < before
}

func (p Profile) validate() error {
	for i, rule := range p.Rules {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("rule %d (%s): %w", i+1, rule.Name, err)
		}
	}
	for i, option := range p.Options {
		if err := option.validate(); err != nil {
			return fmt.Errorf("option %d (%s): %w", i+1, option.Variable, err)
		}
	}
	for slot, layout := range p.Charts {
		err := errors.Join(
			among("chart", Slots, slot),
			among("field", Fields, slices.Collect(maps.Values(layout.Placeholders))...),
			among("path", choices, slices.Collect(maps.Keys(layout.Paths))...),
		)
		if err != nil {
			return fmt.Errorf("charts.%s: %w", slot, err)
		}
		for _, dotted := range slices.AppendSeq(slices.Clone(layout.Images), maps.Values(layout.Paths)) {
			if slices.Contains(strings.Split(dotted, "."), "") {
				return fmt.Errorf("charts.%s: %q is not a dotted path such as nodeAgent.enable", slot, dotted)
			}
		}
	}
	return nil
}

func (r Rule) validate() error {
	if r.Name == "" || len(r.Charts) == 0 || len(r.Values) == 0 {
		return errors.New("needs a name, charts and values")
	}
	return errors.Join(
		among("chart", Slots, r.Charts...),
		among("provider", Providers, r.Providers...),
		among("layer", []Origin{Generated, Explicit}, r.Layer),
		among("field", Fields, r.fields()...),
	)
}

func (r Rule) fields() []Field {
	var used []Field
	if r.When != "" {
		used = append(used, r.When)
	}
	for _, name := range Placeholders(r.Values) {
		used = append(used, Field(name))
	}
	return used
}

func among[T ~string](what string, known []T, given ...T) error {
	for _, word := range given {
		if !slices.Contains(known, word) {
			return fmt.Errorf("%s %q is not one of %v", what, word, known)
		}
	}
	return nil
}

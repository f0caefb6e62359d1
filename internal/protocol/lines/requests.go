package lines

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

var oldestHelm = semver.MustParse("3.14.0-0")

// CheckHelm refuses a helm that the installer cannot work with.
func (f Form) CheckHelm() error {
	if version, err := semver.NewVersion(f["helm"]); err != nil || version.LessThan(oldestHelm) {
		return refusal.Invalid.Errorf("helm is version %.40q, and the installer needs 3.14 or later, or 4. Install a newer one.", f["helm"])
	}
	return nil
}

// Start reads the form that starts a run.
func (f Form) Start() protocol.StartRequest {
	return protocol.StartRequest{Variables: f.variables(protocol.StartVariables)}
}

// Connect reads the form that registers a cluster.
func (f Form) Connect() (protocol.ConnectRequest, error) {
	seen, err := f.Observed()
	request := protocol.ConnectRequest{
		KubeSystemUID: seen.Facts.KubeSystemUID, Nodes: seen.Nodes,
		Variables: f.variables(protocol.ConnectVariables), KubeconfigCluster: f["kubeconfig-cluster"], ProviderID: seen.providerID,
	}
	if f["consulted"] != "" {
		// Each answer is a field that is named after its question.
		request.Answers = map[protocol.Question]string{}
		for name, value := range f {
			request.Answers[protocol.Question(name)] = value
		}
	}
	return request, err
}

// Exchange reads the form that asks for a bound record's command.
func (f Form) Exchange() (protocol.ExchangeRequest, error) {
	seen, err := f.Observed()
	return protocol.ExchangeRequest{KubeSystemUID: seen.Facts.KubeSystemUID, Variables: f.variables(protocol.ExchangeVariables)}, err
}

// Journal reads lines of "seconds type text". A last line with no end may be half written, and is left out.
func (f Form) Journal() (journal protocol.Journal) {
	for line := range strings.Lines(f["journal"]) {
		line, whole := strings.CutSuffix(line, "\n")
		if !whole {
			break
		}
		stamp, rest, _ := strings.Cut(line, " ")
		word, text, _ := strings.Cut(rest, " ")
		event := protocol.Event{Type: protocol.EventType(word), Text: text}
		event.Seconds, _ = strconv.ParseFloat(stamp, 64)
		number, err := strconv.Atoi(text)
		if err != nil && event.Type == protocol.End {
			number = 1
		}
		event.Number = number
		journal.Events = append(journal.Events, event)
	}
	return journal
}

// toolboxReport is what the installer's toolbox chart says of one step.
type toolboxReport struct {
	Workloads   []plan.Workload `json:"workloads"`
	Provided    []string        `json:"provided"`
	UsesCRDs    bool            `json:"usesCRDs"`
	Dropped     []string        `json:"dropped"`
	Ambiguities ambiguities     `json:"ambiguities"`
}

// Reports reads the report on each step that installs a chart. It also returns the words that the installer
// needs back from them, having no parser of its own.
func (f Form) Reports(steps []plan.Step) (reports []plan.Report, reply Reply, err error) {
	for i, step := range steps {
		if step.Removes() {
			continue
		}
		number := strconv.Itoa(i + 1)
		var report toolboxReport
		if text := f["report-"+number]; text == "" || yaml.Unmarshal([]byte(text), &report) != nil {
			return nil, Reply{}, refusal.Malformed.Errorf("The installer's report on %s could not be read.", step.Title())
		}
		reports = append(reports, plan.Report{
			Step: step, Workloads: report.Workloads, Provided: report.Provided, Dropped: report.Dropped,
			Refusals: report.Ambiguities.refusals(step.Component.Spec().ValuesVariable),
		})
		for _, workload := range report.Workloads {
			reply.set(number+".workload", workload.Name)
			reply.flag(number+".other-namespaces", workload.Namespace != step.Release.Namespace)
		}
		reply.flag(number+".uses-crds", report.UsesCRDs)
	}
	return reports, reply, nil
}

// ambiguities are the ways that the toolbox found in which Helm would silently lose part of the customer's values.
type ambiguities struct {
	Documents      int            `json:"documents"`
	RepeatedKeys   map[string]int `json:"repeatedKeys"`
	OverIndented   bool           `json:"overIndented"`
	InvisibleInKey bool           `json:"invisibleInKey"`
}

func (a ambiguities) refusals(variable string) (sentences []string) {
	add := func(found bool, format string, args ...any) {
		if found {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	add(a.Documents > 1, "%s has several YAML documents, of which Helm 3 reads only the first. Join them into one.", variable)
	add(a.OverIndented, "The first line of %s is indented more than a later one, so Helm would drop the rest. Line up the top-level keys.", variable)
	add(a.InvisibleInKey, "A key in %s has a no-break space or a byte order mark, which Helm takes for part of its name. Indent with plain spaces.", variable)
	for _, path := range slices.Sorted(maps.Keys(a.RepeatedKeys)) {
		add(true, "%s has the duplicate key %s on line %d, and Helm would keep only the last. Join the two.", variable, path, a.RepeatedKeys[path])
	}
	return sentences
}

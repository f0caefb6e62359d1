package overlay

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about overlays. Each has the path of its field.
const (
	Invalid     check.Code = "invalid-overlay"
	Conflict    check.Code = "overlay-conflict"
	Shadowed    check.Code = "overlay-shadowed"
	Unsupported check.Code = "overlay-unsupported"
)

const (
	maxRequirements = 100
	maxKeyLength    = 316
	maxWeight       = 10_000
	capacityTypeKey = "karpenter.sh/capacity-type"
)

var (
	operators   = []string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"}
	comparisons = operators[4:]

	price = regexp.MustCompile(`^\d+(\.\d+)?$`)
	// An amount or a rise may start with its point. A cut has one or two digits before it, or is -100% exactly.
	adjustment = regexp.MustCompile(`^([+-]\d*\.?\d+|\+\d*\.?\d+%|-\d\d?(\.\d+)?%|-100%)$`)
	quantity   = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d\d?)?$`)

	capacityTypes    = []string{"on-demand", "spot", "reserved"}
	builtInResources = []string{"cpu", "memory", "ephemeral-storage", "pods"}
	// awsResources are those that Karpenter works out itself on AWS.
	awsResources = []string{"vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/efa", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "habana.ai/gaudi"}
)

// review gathers the findings about one overlay.
type review struct {
	name     string
	provider values.Provider
	findings []check.Finding
}

func (r *review) add(severity check.Severity, code check.Code, path, format string, args ...any) {
	message := fmt.Sprintf("NodeOverlay %.80s: %s %s", r.name, path, fmt.Sprintf(format, args...))
	r.findings = append(r.findings, check.Finding{Code: code, Severity: severity, Path: path, Message: message})
}

func (r *review) refuse(path, format string, args ...any) {
	r.add(check.Error, Invalid, path, format, args...)
}

// Check applies what every version of Karpenter demands, at admission and when it runs, and then the target's own CRD, if it has one.
func Check(name string, spec Spec, provider values.Provider, crd *Definition) []check.Finding {
	r := &review{name: name, provider: provider}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		r.refuse("name", "must be lower-case letters, digits, dots and hyphens, such as spot-discount.")
	}
	switch {
	case spec.Requirements == nil:
		r.refuse("spec.requirements", "is needed. To match every instance type, write [].")
	case len(spec.Requirements) > maxRequirements:
		r.refuse("spec.requirements", "may have %d entries at most.", maxRequirements)
	default:
		for i, requirement := range spec.Requirements {
			r.requirement(fmt.Sprintf("spec.requirements[%d]", i), requirement)
		}
	}
	r.prices(spec)
	for _, resource := range slices.Sorted(maps.Keys(spec.Capacity)) {
		r.capacity(resource, spec.Capacity[resource])
	}
	if spec.Weight != nil && (*spec.Weight < 1 || *spec.Weight > maxWeight) {
		r.refuse("spec.weight", "must be from 1 to %d. For a weight of 0, leave it out.", maxWeight)
	}
	if crd != nil && !slices.ContainsFunc(r.findings, check.Finding.IsError) {
		crd.check(r, spec)
	}
	return r.findings
}

func (r *review) requirement(path string, requirement Requirement) {
	r.key(path+".key", requirement.Key)
	given := requirement.Values
	switch operator := requirement.Operator; {
	case !slices.Contains(operators, operator):
		r.refuse(path+".operator", "must be one of %s.", strings.Join(operators, ", "))
	case slices.Contains(comparisons, operator):
		if bound, err := strconv.ParseInt(strings.Join(given, " "), 10, 64); err != nil || bound < 0 {
			r.refuse(path+".values", "must be one whole number of 0 or more, in quotes, with operator %s.", operator)
			return
		}
	case operator == "In" || operator == "NotIn":
		if len(given) == 0 {
			r.refuse(path+".values", "needs at least one value with operator %s.", operator)
		} else if operator == "In" && requirement.Key == capacityTypeKey && !slices.ContainsFunc(given, func(value string) bool { return slices.Contains(capacityTypes, value) }) {
			r.refuse(path+".values", "needs one of %s, or Karpenter skips the overlay.", strings.Join(capacityTypes, ", "))
		}
	case len(given) > 0:
		r.add(check.Warning, check.NoEffect, path+".values", "is ignored with operator %s. Remove it, or use In or NotIn.", operator)
	}
	if at := slices.IndexFunc(given, func(value string) bool { return len(validation.IsValidLabelValue(value)) > 0 }); at >= 0 {
		r.refuse(fmt.Sprintf("%s.values[%d]", path, at), "must be a label value of up to 63 letters, digits and -_. or Karpenter skips the overlay.")
	}
}

func (r *review) key(path, key string) {
	domain, _, _ := strings.Cut(key, "/")
	switch {
	case len(validation.IsQualifiedName(key)) > 0, len(key) > maxKeyLength:
		r.refuse(path, "must be a label's key, such as node.kubernetes.io/instance-type: up to 63 letters, digits and -_. after an optional lower-case domain.")
	case key == "kubernetes.io/hostname":
		r.refuse(path, "cannot be %s, which is restricted. Match on the instance type, the zone or the NodePool.", key)
	// The CRD tests the end of the text, so mykarpenter.sh is refused too.
	case strings.HasSuffix(domain, "karpenter.sh") && key != capacityTypeKey && key != "karpenter.sh/nodepool":
		r.refuse(path, "is in a restricted domain. Of karpenter.sh, only %s and karpenter.sh/nodepool may be used.", capacityTypeKey)
	// The other clouds' CRDs restrict their own domains. GCP's does not, and its controller does.
	case r.provider == values.GCP && strings.HasSuffix("."+domain, ".karpenter.k8s.gcp") && !strings.HasPrefix(key, "karpenter.k8s.gcp/instance-") && key != "karpenter.k8s.gcp/gcenodeclass":
		r.refuse(path, "is in a restricted domain, so Karpenter skips the overlay. Of karpenter.k8s.gcp, only gcenodeclass and the instance- labels may be used.")
	}
}

func (r *review) prices(spec Spec) {
	if spec.Price != nil && !price.MatchString(*spec.Price) {
		r.refuse("spec.price", `must be digits with no sign, such as "0.25". To raise or lower the price, use priceAdjustment.`)
	}
	if spec.PriceAdjustment != nil && !adjustment.MatchString(*spec.PriceAdjustment) {
		r.refuse("spec.priceAdjustment", `must start with + or -, such as "+0.05", "+10%%" or "-15%%". A cut goes up to "-100%%".`)
	}
	if spec.Price != nil && spec.PriceAdjustment != nil {
		r.refuse("spec.price", "cannot stand beside priceAdjustment. Remove one of them.")
	}
}

func (r *review) capacity(resource string, written json.RawMessage) {
	path := fmt.Sprintf("spec.capacity[%.80q]", resource)
	var amount string
	if _, err := strconv.ParseInt(string(written), 10, 64); err == nil {
		amount = string(written)
	} else if json.Unmarshal(written, &amount) != nil || len(amount) > 32 || !quantity.MatchString(amount) {
		r.refuse(path, `must be a whole number, or a quantity in quotes such as "1.5" or "2Gi".`)
	}
	switch {
	case slices.Contains(builtInResources, resource), r.provider == values.AWS && slices.Contains(awsResources, resource):
		r.refuse(path, "is a resource that Karpenter sets itself. An overlay adds only extended resources, such as example.com/device.")
	case len(validation.IsQualifiedName(resource)) > 0:
		r.refuse(path, "is not a name that a pod could ask for. Write it like example.com/device.")
	case slices.Contains(specFields, resource):
		r.add(check.Warning, check.NoEffect, path, "adds a resource of that name. If you mean spec.%s, put it level with capacity.", resource)
	case strings.HasPrefix(amount, "-"):
		r.add(check.Warning, check.NoEffect, path, "is negative, so no pod that asks for it will fit. Capacity is set, and not subtracted.")
	}
}

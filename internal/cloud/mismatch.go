package cloud

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Mismatch is a field of a record that a cluster shows to be wrong.
type Mismatch struct {
	Clue
	// Recorded is what the record has.
	Recorded string
}

// Nouns holds people's word for each field that a cluster can show.
var Nouns = map[values.Field]string{
	values.CloudProvider: "cloud", values.Region: "region", values.AccountID: "account",
	values.ProjectID: "project", values.ClusterLocation: "location", values.ClusterName: "cluster name",
}

func (m Mismatch) String() string {
	return fmt.Sprintf("The record has %s %s, but it is %s according to %s.", Nouns[m.Field], m.Recorded, m.Value, m.Source)
}

// Mismatches compares a record with a cluster. A source counts against a field only if nothing in it agrees, since
// one cluster may have nodes in several places.
func Mismatches(record values.Record, evidence Evidence, kubeSystemUID string) (found []Mismatch) {
	provider := values.Provider(record[values.CloudProvider])
	if provider == values.Universal {
		return nil
	}
	clues := evidence.Clues()
	// On GCP a record's account is its cluster's kube-system UID.
	if provider == values.GCP && uuid.Validate(record[values.AccountID]) == nil {
		clues = append(clues, Clue{"the kube-system UID", values.AccountID, kubeSystemUID})
	}
	for _, field := range []values.Field{values.CloudProvider, values.Region, values.AccountID, values.ProjectID, values.ClusterName} {
		contradicts := func(clue Clue) bool {
			return clue.Field == field && !slices.ContainsFunc(clues, func(other Clue) bool {
				return other.Source == clue.Source && other.Field == field && other.agreesWith(record[field])
			})
		}
		at := slices.IndexFunc(clues, contradicts)
		if at < 0 {
			continue
		}
		found = append(found, Mismatch{Clue: clues[at], Recorded: record[field]})
		// In another cloud, the rest goes without saying.
		if field == values.CloudProvider {
			break
		}
	}
	return found
}

func (c Clue) agreesWith(recorded string) bool {
	switch {
	case recorded == "":
		return true
	// People give a zonal cluster's zone as its region.
	case c.Field == values.Region && strings.HasPrefix(recorded, c.Value+"-"):
		return true
	// A project also has a number, which says nothing of its ID.
	case c.Field == values.ProjectID && strings.Trim(recorded, "0123456789") == "":
		return true
	case c.Field == values.ClusterName:
		return recorded == c.Value
	}
	return strings.EqualFold(recorded, c.Value)
}

// Explain gives a sentence for each mismatch.
func Explain(mismatches []Mismatch) string {
	sentences := make([]string, len(mismatches))
	for i, mismatch := range mismatches {
		sentences[i] = mismatch.String()
	}
	return strings.Join(sentences, " ")
}
